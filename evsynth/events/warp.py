"""Warps of a clip, for augmentation. None mirrors, since a mirror can change a label."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip

WAVES = 5


def warp(clip: Clip, displacement: NDArray[np.float64]) -> Clip:
    """Give each pixel u the events of the pixel nearest to u + `displacement`: (2, height, width), x then y.

    Pulling whole pixels keeps each one's counts and intervals as the sensor made them, where pushing
    events would leave gaps and doubled rows.
    """
    width, height = clip.sensor
    grid = np.indices((height, width))[::-1]
    x, y = grid.reshape(2, -1)
    from_x, from_y = np.rint(grid + displacement).astype(np.int64).reshape(2, -1)
    inside = np.flatnonzero((from_x >= 0) & (from_x < width) & (from_y >= 0) & (from_y < height))
    origin = from_y[inside] * width + from_x[inside]
    takers = inside[np.argsort(origin, kind="stable")]
    n_takers = np.bincount(origin, minlength=width * height)

    pixel = clip.y.astype(np.int64) * width + clip.x
    copies = n_takers[pixel]
    event = np.repeat(np.arange(len(clip)), copies)
    nth_copy = np.arange(len(event)) - (np.cumsum(copies) - copies)[event]
    target = takers[(np.cumsum(n_takers) - n_takers)[pixel[event]] + nth_copy]
    return replace(
        clip, t=clip.t[event], x=x[target].astype(np.int16), y=y[target].astype(np.int16), p=clip.p[event]
    )


def random_warp(
    clip: Clip, rng: np.random.Generator, shift: float, stretch: float, rotation: float, bend: float
) -> Clip:
    """Shift by up to `shift` of the sensor, stretch and shear by up to `stretch`, turn by up to `rotation`
    degrees, and bend smoothly by about `bend` of the sensor."""
    angle = np.radians(rng.uniform(-rotation, rotation))
    along_x, along_y, shear = rng.uniform(-stretch, stretch, 3)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn @ np.array([[np.exp(along_x), shear], [0, np.exp(along_y)]]) - np.eye(2)
    x, y = (np.arange(side) - (side - 1) / 2 for side in clip.sensor)
    affine = linear[:, 0, None, None] * x + linear[:, 1, None, None] * y[:, None]
    # A few cosine waves along each axis, with random weights.
    waves_x, waves_y = (
        np.cos(np.outer(np.linspace(0, np.pi, side), np.arange(WAVES))) for side in clip.sensor
    )
    curved = waves_y @ rng.normal(0, 2 * bend / WAVES, (2, WAVES, WAVES)) @ waves_x.T
    offset = rng.uniform(-shift, shift, (2, 1, 1))
    return warp(clip, affine + (curved + offset) * np.reshape(clip.sensor, (2, 1, 1)))
