"""Prophesee `.dat`: a type byte, a size byte, then pairs of a 32-bit time and a word of x, y and polarity."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import decode_records, unwrap_times
from evsynth.formats.recordings.prophesee import read_header
from evsynth.formats.recordings.recording import Chunk, Recording, cut_off

PIXEL_EVENTS = (b"\x00\x08", b"\x0c\x08")  # N-CARS has the first, today's cameras the second.


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    header = read_header(path)
    kind = header.following[:2]
    if len(kind) < 2:
        raise cut_off("in its header")
    if not header.length or kind not in PIXEL_EVENTS or re.search(r"% version (?!2\b)", header.text):
        raise UserError(
            "This is no Prophesee .dat file of version 2 with pixel events. Name the _cd or _td file."
        )

    def decode(size: int) -> Iterator[Chunk]:
        now = np.zeros(1, np.int64)

        def fill(block: NDArray, t: NDArray, x: NDArray, y: NDArray, p: NDArray) -> int:
            n = len(block) // 8
            if _decode(block.view(np.uint64), now, t, x, y, p) > 1:
                raise UserError(
                    f"Polarity must be 0/1, but holds {np.unique(p[:n]).tolist()}. Check the file."
                )
            if header.t0:
                t[:n] += header.t0
            return n

        return decode_records(path, header.length + 2, 8, size, fill)

    return Recording(path, header.sensor or sensor, decode, as_recorded=True)


@njit(cache=True)
def _decode(words: NDArray, now: NDArray, t: NDArray, x: NDArray, y: NDArray, p: NDArray) -> np.int64:
    """Fill the columns, and return every bit that a polarity has set. `now` carries the last time."""
    polarities = np.int64(0)
    for i in range(len(words)):
        word = np.int64(words[i] >> np.uint64(32))
        t[i] = np.int64(words[i]) & 0xFFFFFFFF
        x[i], y[i], p[i] = word & 0x3FFF, word >> 14 & 0x3FFF, word >> 28
        polarities |= word >> 28
    unwrap_times(t[: len(words)], now)
    return polarities
