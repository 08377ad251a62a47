"""Events to count frames."""

from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor


def voxels(clip: Clip, step_us: int, size: Sensor | None = None, first_frame: int = 0) -> NDArray[np.int64]:
    """Each event's place in flattened frames of `step_us`: (frames, 2, height, width), OFF then ON.

    With `size`, the sensor is divided into that many cells instead of its pixels.
    """
    width, height = size or clip.sensor
    columns = np.arange(clip.sensor.width) * width // clip.sensor.width
    rows = np.arange(clip.sensor.height) * height // clip.sensor.height * width
    return _voxels(clip.t, clip.x, clip.y, clip.p, step_us, columns, rows, width * height, first_frame)


def to_frames(clip: Clip, step_us: int, size: Sensor | None = None) -> NDArray[np.float32]:
    """Count events in bins of `step_us`: (ceil(duration / step), 2, height, width)."""
    width, height = size or clip.sensor
    counts = np.zeros((-(-clip.duration_us // step_us), 2, height, width), np.float32)
    np.add.at(counts.reshape(-1), voxels(clip, step_us, size), np.float32(1))
    return counts


def stacked_frames(clip: Clip, step_us: int, frames: int, size: Sensor | None = None) -> NDArray[np.float32]:
    """Runs of `frames` frames as channels: (runs, 2 · frames, height, width). The last run ends quiet."""
    runs = max(1, -(-clip.duration_us // (step_us * frames)))
    counts = to_frames(replace(clip, duration_us=runs * frames * step_us), step_us, size)
    return counts.reshape(runs, 2 * frames, *counts.shape[2:])


def fit_within(sensor: Sensor, side: int) -> Sensor:
    """The sensor divided by the smallest whole number that brings both sides to `side` or less."""
    factor = -(-max(sensor) // side)
    return Sensor(-(-sensor.width // factor), -(-sensor.height // factor))


@njit(cache=True, nogil=True, boundscheck=True)
def _voxels(
    t: NDArray,
    x: NDArray,
    y: NDArray,
    p: NDArray,
    step: int,
    columns: NDArray,
    rows: NDArray,
    cells: int,
    first: int,
) -> NDArray[np.int64]:
    places, start, frame = np.empty(len(t), np.int64), 0, 0
    for i in range(len(t)):
        if not start <= t[i] < start + step:
            frame = t[i] // step
            start = frame * step
        places[i] = (2 * (first + frame) + p[i]) * cells + rows[y[i]] + columns[x[i]]
    return places
