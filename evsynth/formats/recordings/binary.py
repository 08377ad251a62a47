"""What the camera formats share: a header of text lines, records of one size, a clock that wraps."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.formats.recordings.recording import cut_off

MAX_HEADER_BYTES = 64 * 2**20


def header_lines(path: Path, line: re.Pattern[bytes], last: tuple[bytes, ...]) -> list[bytes]:
    """The lines at the top of a file that match `line`, up to one that starts with any of `last`.

    Events can begin with the header's marker, so `line` must match text alone.
    """
    lines, left = [], MAX_HEADER_BYTES
    with path.open("rb") as file:
        while line.fullmatch((text := file.readline(1 << 20)).rstrip(b"\r\n")):
            if not text.endswith(b"\n"):
                raise cut_off("in its header")
            if (left := left - len(text)) < 0:
                raise UserError(f"The header runs past {MAX_HEADER_BYTES >> 20} MiB. This is no recording.")
            lines.append(text)
            if text.startswith(last):
                break
    return lines


@njit(cache=True, inline="always")
def unwrap(reading: int, before: int, bits: int) -> int:
    """The full value of a clock of `bits` bits that shows `reading`, and whose full value was `before`.

    A fall by more than half its range is a wrap, and a smaller one a step back, which can cross a wrap.
    """
    period = 1 << bits
    full = (before & -period) + reading
    if before - full > period >> 1:
        return full + period
    if full - before > period - (period >> 8) and full >= period:
        return full - period
    return full


def records(path: Path, start: int, record_bytes: int, count: int) -> Iterator[NDArray[np.uint8]]:
    """The bytes from `start` on, `count` whole records at a time."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        left = file.seek(0, os.SEEK_END) - start
        if left % record_bytes:
            raise cut_off("in the middle of an event")
        file.seek(start)
        while left > 0:
            block = np.empty(min(left, count * record_bytes), np.uint8)
            if file.readinto(block.data) != len(block):
                raise cut_off("while it is being read")
            left -= len(block)
            yield block
