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
    def scan(size: int) -> Iterator[tuple[Chunk, int]]:
        offset = 0
        for block in records(path, 0, 5, size):
            chunk = Chunk.empty(len(block) // 5)
            n, offset, reach = _decode(block, offset, *chunk)
            yield (chunk if n == len(chunk.t) else chunk.select(slice(n))), reach

    def decode(size: int) -> Iterator[Chunk]:
        return (chunk for chunk, _ in scan(size))

    if sensor is not None:
        return Recording(path, sensor, decode)
    # The sensor is N-MNIST's only if every event fits. A file of one chunk is not decoded twice for that.
    parts, reach, last = 0, 0, Chunk.empty()
    for last, part_reach in scan(CHUNK_EVENTS):  # noqa: B007
        parts, reach = parts + 1, max(reach, part_reach)
    return Recording(
        path, SENSOR if reach < SENSOR.width else None, decode if parts > 1 else lambda _: iter([last])
    )


@njit(cache=True)
def _decode(
    raw: NDArray[np.uint8], offset: int, t: NDArray, x: NDArray, y: NDArray, p: NDArray
) -> tuple[int, int, int]:
    """Fill the columns; return the events' count, the clock's offset and the largest coordinate."""
    n = np.uint64(0)
    reach = 0
    for record in raw.reshape(-1, 5):
        if record[1] == OVERFLOW_Y:
            offset += OVERFLOW_US
            continue
        x[n], y[n], p[n] = record[0], record[1], record[2] >> 7
        t[n] = offset + (np.int64(record[2] & 127) << 16 | np.int64(record[3]) << 8 | np.int64(record[4]))
        reach = max(reach, np.int64(record[0]), np.int64(record[1]))
        n += np.uint64(1)
    return int(n), offset, reach
