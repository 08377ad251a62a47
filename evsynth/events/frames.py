"""Events to count frames."""

from dataclasses import replace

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


def stacked_frames(clip: Clip, step_us: int, frames: int, size: Sensor | None = None) -> NDArray[np.float32]:
    """Runs of `frames` frames as channels: (runs, 2 · frames, height, width). The last run ends quiet."""
    runs = max(1, -(-clip.duration_us // (step_us * frames)))
    counts = to_frames(replace(clip, duration_us=runs * frames * step_us), step_us, size)
    return counts.reshape(runs, 2 * frames, *counts.shape[2:])


def fit_within(sensor: Sensor, side: int) -> Sensor:
    """The sensor divided by the smallest whole number that brings both sides to `side` or less."""
    factor = -(-max(sensor) // side)
    return Sensor(-(-sensor.width // factor), -(-sensor.height // factor))
