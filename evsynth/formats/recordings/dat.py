"""Prophesee `.dat`: a type byte, a size byte, then pairs of a 32-bit time and a word of x, y and polarity."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import records, unwrap
from evsynth.formats.recordings.prophesee import read_header
from evsynth.formats.recordings.recording import Chunk, Recording, cut_off

PIXEL_EVENTS = (b"\x00\x08", b"\x0c\x08")  # N-CARS has the first, today's cameras the second.


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    header = read_header(path)
    with path.open("rb") as file:
        file.seek(header.length)
        kind = file.read(2)
    if len(kind) < 2:
        raise cut_off("in its header")
    if not header.length or kind not in PIXEL_EVENTS or re.search(r"% version (?!2\b)", header.text):
        raise UserError(
            "This is no Prophesee .dat file of version 2 with pixel events. Name the _cd or _td file."
        )

    def decode(size: int) -> Iterator[Chunk]:
        now = 0
        for block in records(path, header.length + 2, 8, size):
            chunk = Chunk.empty(len(block) // 8)
            now, polarities = _decode(block.view(np.uint32), now, header.t0, *chunk)
            if polarities > 1:
                raise UserError(
                    f"Polarity must be 0/1, but holds {np.unique(chunk.p).tolist()}. Check the file."
                )
            yield chunk

    return Recording(path, header.sensor or sensor, decode)


@njit(cache=True)
def _decode(
    words: NDArray, now: int, t0: int, t: NDArray, x: NDArray, y: NDArray, p: NDArray
) -> tuple[int, int]:
    """Fill the columns; return the last time, and every bit that a polarity has set."""
    polarities = 0
    for i in range(len(t)):
        word = words[2 * i + 1]
        x[i], y[i], p[i] = word & 0x3FFF, word >> 14 & 0x3FFF, word >> 28
        polarities |= word >> 28
    for i in range(len(t)):
        now = unwrap(words[2 * i], now, 32)
        t[i] = t0 + now
    return now, polarities
