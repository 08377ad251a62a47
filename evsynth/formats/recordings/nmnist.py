"""N-MNIST `.bin`: five bytes an event, which are x, y, a bit of polarity and 23 bits of time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import records
from evsynth.formats.recordings.recording import CHUNK_EVENTS, Chunk, Recording

SENSOR = Sensor(34, 34)
OVERFLOW_Y = 240
OVERFLOW_US = 1 << 13


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    if sensor is None:
        # The sensor is N-MNIST's only if every event fits. A file of one chunk is not decoded twice for that.
        parts, reach = 0, 0
        for chunk, part_reach in _scan(path, CHUNK_EVENTS):  # noqa: B007
            parts, reach = parts + 1, max(reach, part_reach)
        sensor = SENSOR if reach < SENSOR.width else None
        if parts == 1:
            return Recording(path, sensor, lambda size: iter([chunk]), as_recorded=True)
    return Recording(path, sensor, lambda size: (chunk for chunk, _ in _scan(path, size)), as_recorded=True)


def _scan(path: Path, size: int) -> Iterator[tuple[Chunk, int]]:
    """Each chunk with its largest coordinate."""
    overflows = 0
    for block in records(path, 0, 5, size):
        chunk = Chunk.empty(len(block) // 5)
        reach = int(_decode(block, *chunk))
        if overflows or reach >= OVERFLOW_Y:
            is_overflow = chunk.y == OVERFLOW_Y
            counts = overflows + np.cumsum(is_overflow)
            chunk = chunk._replace(t=chunk.t + counts * OVERFLOW_US).select(~is_overflow)
            overflows, reach = counts[-1], max(chunk.x.max(initial=0), chunk.y.max(initial=0))
        yield chunk, reach


@njit(cache=True)
def _decode(raw: NDArray[np.uint8], t: NDArray, x: NDArray, y: NDArray, p: NDArray) -> np.int16:
    """Fill the columns with every record, and return the largest coordinate."""
    for i in range(len(t)):
        x[i], y[i], p[i] = raw[5 * i], raw[5 * i + 1], raw[5 * i + 2] >> 7
        t[i] = np.int64(raw[5 * i + 2] & 127) << 16 | np.int64(raw[5 * i + 3]) << 8 | np.int64(raw[5 * i + 4])
    reach = np.int16(0)
    for i in range(len(t)):
        reach = max(reach, max(x[i], y[i]))
    return reach
