"""From a recording as people make it, with idle stretches and hot pixels, to clips of the action."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.events.frames import to_frames
from evsynth.events.hot_pixels import SURELY_HOT, heat
from evsynth.events.scaling import scale
from evsynth.formats.recordings import Chunk, Recording

MAX_RECORDING_US = 3600 * 10**6
BIN_US = 50_000
IDLE_US = 500_000
ACTIVE_SHARE = 0.2
MIN_SIGNAL = 0.1
SHORTEST = 1 / 3


class Cut(NamedTuple):
    clips: list[Clip]
    idle_us: int
    """The time that is in no clip."""


def prepared(recording: Recording, size: Sensor) -> Clip:
    """The recording on the working sensor, without hot pixels, on a clock that starts at its first event."""
    sensor, parts = recording.known_sensor(), []
    for chunk in recording.chunks():
        part = scale(Clip(*chunk, sensor, 0), size)
        parts.append(Chunk(part.t, part.x, part.y, part.p))
    t, x, y, p = Chunk.join(parts).in_order()
    if not len(t):
        raise no_events(recording.path)
    if t[-1] - t[0] > MAX_RECORDING_US:
        raise UserError(
            f"{recording.path} lasts {(t[-1] - t[0]) / 1e6:,.0f} s, past the limit of an hour. "
            "Check --time-unit, or split it."
        )
    clip = Clip(t - t[0], x, y, p, size, int(t[-1] - t[0]) + 1)
    return clip.select(heat(clip, SURELY_HOT) == 0)


def no_events(path: Path | str) -> UserError:
    return UserError(f"{path} holds no events. Remove it, or get it again.")


def active_stretches(clip: Clip) -> list[tuple[int, int]]:
    """(start, end) in µs of what lies between idle stretches of half a second or more.

    Activity is what cleaning keeps. A bin is quiet below a fifth of the activity that the typical kept
    event lies in, and where nearly all of its events are noise.
    """
    # Every command imports the sources, and few need the cleaner's compiler.
    from evsynth.cleaning import denoise

    events, activity = (
        to_frames(part, BIN_US, Sensor(1, 1)).sum((1, 2, 3)) for part in (clip, denoise(clip))
    )
    active = np.flatnonzero((activity > ACTIVE_SHARE * typical(activity)) & (activity > MIN_SIGNAL * events))
    if not len(active):
        return []
    runs = np.split(active, np.flatnonzero(np.diff(active) > IDLE_US // BIN_US) + 1)
    edges = np.array([(run[0], run[-1] + 1) for run in runs]) * BIN_US
    if edges[0, 0] < IDLE_US:
        edges[0, 0] = 0
    if clip.duration_us - edges[-1, 1] < IDLE_US:
        edges[-1, 1] = clip.duration_us
    return [(start, end) for start, end in edges.tolist()]


def cut(clip: Clip, clip_us: int) -> Cut:
    """Divide each active stretch into equal clips of about `clip_us`; drop one under a third of that."""
    clips = []
    for start, end in active_stretches(clip):
        if end - start >= SHORTEST * min(clip_us, clip.duration_us):
            parts = max(1, round((end - start) / clip_us))
            length = (end - start) // parts
            clips += [clip.window(start + part * length, length) for part in range(parts)]
    return Cut(clips, clip.duration_us - sum(part.duration_us for part in clips))


def typical(sizes: ArrayLike) -> float:
    """The median of sizes weighted by themselves, so that many small ones do not count."""
    ranked = np.sort(sizes)
    return float(ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)])
