"""Events onto a sensor of another size."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip, NamedColumns, Sensor

LENGTHS = ("width", "height", "flow_x", "flow_y")
"""The further columns, of events and of tables, that count pixels. In a table, `x` and `y` are places."""


class _Axis(NamedTuple):
    """For each old column, or row: the `span` new ones from `first` on, which `shared` old ones map to."""

    first: NDArray[np.int16]
    span: NDArray[np.int64]
    shared: NDArray[np.uint32]


def scale(clip: Clip, sensor: Sensor) -> Clip:
    """The clip as large as fits on `sensor`, centred, with its aspect ratio and its events a pixel kept.

    Where k old pixels become one, one event in k stays. A hash of the event decides, so the same events
    stay on every run, and whether a recording is scaled whole or in parts. Where one old pixel becomes
    several, each gets its events. A clip that is on `sensor` already is returned as it is.

    Places in its tables move with the events. Pixel n covers the places from n to n + 1.
    """
    if clip.sensor == sensor:
        return clip
    ratio = _ratio(clip.sensor, sensor)
    across, down = (_axis(old, new, ratio) for old, new in zip(clip.sensor, sensor, strict=True))
    if ratio < 1:
        clip = clip.select(np.flatnonzero(_hash(clip) % (across.shared[clip.x] * down.shared[clip.y]) == 0))
    x, y = across.first[clip.x], down.first[clip.y]
    if ratio > 1:
        wide = across.span[clip.x]
        copies = wide * down.span[clip.y]
        event = np.repeat(np.arange(len(clip)), copies)
        below, right = np.divmod(np.arange(len(event)) - (np.cumsum(copies) - copies)[event], wide[event])
        x, y = (x[event] + right).astype(np.int16), (y[event] + below).astype(np.int16)
        clip = clip.select(event)
    offsets = dict.fromkeys(LENGTHS, 0) | {"x": int(across.first[0]), "y": int(down.first[0])}

    def scaled(table: NamedColumns) -> NamedColumns:
        return {**table} | {
            name: table[name] * float(ratio) + offsets[name] for name in offsets if name in table
        }

    tables = {name: scaled(table) for name, table in clip.tables.items()}
    return replace(clip, x=x, y=y, sensor=sensor, columns=scaled(clip.columns), tables=tables)


def growth(old: Sensor, new: Sensor) -> int:
    """The most events that `scale` makes of one."""
    return math.ceil(_ratio(old, new)) ** 2


def _ratio(old: Sensor, new: Sensor) -> Fraction:
    return min(Fraction(new.width, old.width), Fraction(new.height, old.height))


def _axis(old: int, new: int, ratio: Fraction) -> _Axis:
    edges = np.arange(old + 1) * ratio.numerator // ratio.denominator
    first, span = edges[:-1], np.maximum(np.diff(edges), 1)
    margin = (new - first[-1] - span[-1]) // 2
    return _Axis((first + margin).astype(np.int16), span, np.bincount(first)[first].astype(np.uint32))


def _hash(clip: Clip) -> NDArray[np.uint32]:
    """32 well-mixed bits an event, by multiplying with odd constants and folding the high bits down."""
    pixel = clip.x.astype(np.int64) << 17 | clip.y.astype(np.int64) << 1 | clip.p
    bits = clip.t.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + pixel.view(np.uint64)
    for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(29)
        bits *= np.uint64(odd)
    return (bits >> np.uint64(32)).astype(np.uint32)
