"""The camera's events with their noise as a mask apart, so that a filter cannot see it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.camera import pixel
from evsynth.camera.pixel import PixelModel
from evsynth.events import noise
from evsynth.events.clip import Clip

__all__ = ["Marked", "PixelModel", "add_noise", "expose", "record"]


class Marked(NamedTuple):
    clip: Clip
    noise: NDArray[np.bool_]


def expose(
    frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator
) -> Iterator[Marked]:
    return map(_apart, pixel.expose(frames, step_us, model, rng))


def record(frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator) -> Marked:
    return _apart(pixel.record(frames, step_us, model, rng))


def add_noise(clip: Clip, hz: float, rng: np.random.Generator) -> Marked:
    """Only the events that are added count as noise."""
    unmarked = replace(clip, columns={**clip.columns, noise.NOISE: np.zeros(len(clip), bool)})
    return _apart(noise.add_noise(unmarked, hz, rng))


def _apart(clip: Clip) -> Marked:
    columns = dict(clip.columns)
    mask = columns.pop(noise.NOISE)
    return Marked(replace(clip, columns=columns), mask)
