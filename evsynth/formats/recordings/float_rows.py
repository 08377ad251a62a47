"""A fast way through `.npy` files of four 64-bit floats a row, as tonic holds DVS128 Gesture."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.formats.recordings.binary import decode_records
from evsynth.formats.recordings.columns import MAX_US, NANOSECONDS, to_chunk
from evsynth.formats.recordings.recording import Chunk


def decode(path: Path, start: int, unit: str, size: int) -> Iterator[Chunk]:
    """The rows of x, y, p and t from `start` on. A block with anything unusual goes the general way."""
    polarities: set[int] = set()

    def fill(block: NDArray, *columns: NDArray) -> int:
        values, n = block.view(np.float64), len(block) // 32
        if -1 not in polarities and _decode(values, NANOSECONDS[unit] / 1000, *columns):
            on = np.count_nonzero(columns[3][:n])
            polarities.update(value for value, count in ((1, on), (0, n - on)) if count)
        else:
            x, y, p, t = values.reshape(-1, 4).T
            for column, checked in zip(columns, to_chunk([t, x, y, p], unit, polarities), strict=True):
                column[:n] = checked
        return n

    return decode_records(path, start, 32, size, fill)


@njit(cache=True)
def _decode(values: NDArray, scale: float, t: NDArray, x: NDArray, y: NDArray, p: NDArray) -> bool:
    """Fill the columns, and tell whether all times were in range, pixels whole and polarities 0 or 1."""
    usual = True
    for i in range(len(values) // 4):
        column, row, on, time = values[4 * i], values[4 * i + 1], values[4 * i + 2], values[4 * i + 3] * scale
        usual &= (abs(time) <= MAX_US) & (abs(column) < 1 << 15) & (abs(row) < 1 << 15)
        usual &= (np.rint(column) == column) & (np.rint(row) == row) & ((on == 0) | (on == 1))
        t[i], x[i], y[i], p[i] = np.rint(time), np.int32(column), np.int32(row), on == 1
    return usual
