"""Events to count frames, and rates back to events."""

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor


def to_frames(clip: Clip, step_us: int, size: Sensor | None = None) -> NDArray[np.float32]:
    """Count events in bins of `step_us`: (ceil(duration / step), 2, height, width), OFF then ON.

    With `size`, the sensor is divided into that many cells instead of its pixels.
    """
    width, height = size or clip.sensor
    x = clip.x.astype(np.int64) * width // clip.sensor.width
    y = clip.y.astype(np.int64) * height // clip.sensor.height
    shape = (-(-clip.duration_us // step_us), 2, height, width)
    voxel = ((clip.t // step_us * 2 + clip.p) * height + y) * width + x
    return np.bincount(voxel, minlength=np.prod(shape)).astype(np.float32).reshape(shape)


def draw_events(rate: NDArray[np.float32], step_us: int, rng: np.random.Generator) -> Clip:
    """Draw from the Poisson process whose expected counts are `rate`: (frames, 2, height, width).

    Points are thrown on the summed rate, so the random numbers grow with the events and not with the
    pixels. Each event then takes a uniform time within its frame.
    """
    frames, _, height, width = rate.shape
    summed = np.cumsum(rate, dtype=np.float64)
    points = np.sort(rng.random(rng.poisson(summed[-1]))) * summed[-1]
    frame, p, y, x = np.unravel_index(np.searchsorted(summed, points, side="right"), rate.shape)
    t = frame * step_us + rng.integers(step_us, size=len(frame))
    return Clip.from_arrays(t, x, y, p, Sensor(width, height), frames * step_us)


def fit_within(sensor: Sensor, side: int) -> Sensor:
    """The sensor divided by the smallest whole number that brings both sides to `side` or less."""
    factor = -(-max(sensor) // side)
    return Sensor(-(-sensor.width // factor), -(-sensor.height // factor))
