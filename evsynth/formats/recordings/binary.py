"""What the camera formats share: a header of text lines, records of one size, a clock that wraps."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.formats.recordings.recording import Chunk, cut_off

MAX_HEADER_BYTES = 64 * 2**20
FOLLOWING_BYTES = 4096
BLOCK_BYTES = 1 << 19  # Few enough to be decoded from the processor's cache


def header_lines(path: Path, line: re.Pattern[bytes], last: tuple[bytes, ...]) -> tuple[list[bytes], bytes]:
    """The lines at the top of a file that match `line`, up to one that starts with any of `last`, and the
    first bytes after them.

    Events can begin with the header's marker, so `line` must match text alone.
    """
    lines, left = [], MAX_HEADER_BYTES
    with path.open("rb", buffering=FOLLOWING_BYTES) as file:
        while line.fullmatch((text := file.readline(1 << 20)).rstrip(b"\r\n")):
            if not text.endswith(b"\n"):
                raise cut_off("in its header")
            if (left := left - len(text)) < 0:
                raise UserError(f"The header runs past {MAX_HEADER_BYTES >> 20} MiB. This is no recording.")
            lines.append(text)
            if text.startswith(last):
                break
        file.seek(MAX_HEADER_BYTES - left)
        return lines, file.read(FOLLOWING_BYTES)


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


@njit(cache=True)
def unwrap_times(t: NDArray[np.int64], now: NDArray[np.int64]) -> None:
    """Undo the wraps of a 32-bit clock in place. `now` carries the last time from call to call."""
    last = now[0]
    differing = 0
    for i in range(len(t)):
        differing |= t[i] ^ last
    if differing >> 31:  # Else the clock has never wrapped, and stays within one half of its range.
        for i in range(len(t)):
            t[i] = last = unwrap(t[i], last, 32)
    if len(t):
        now[0] = t[-1]


def decode_records(
    path: Path, start: int, record_bytes: int, size: int, fill: Callable[..., int]
) -> Iterator[Chunk]:
    """Chunks from the records after `start`, `size` at a time, where a record holds one event at most.

    `fill(block, t, x, y, p)` decodes some records to the start of the columns, and returns the events' count.
    """
    left = (path.stat().st_size - start) // record_bytes
    chunk, n = Chunk.empty(max(min(size, left), 0)), 0
    for block in records(path, start, record_bytes, min(size, BLOCK_BYTES // record_bytes)):
        count = len(block) // record_bytes
        if n + count > len(chunk.t):
            yield chunk.select(slice(n))
            chunk, n = Chunk.empty(max(min(size, left), count)), 0
        n += fill(block, *(chunk.select(slice(n, None)) if n else chunk))
        left -= count
    yield chunk if n == len(chunk.t) else chunk.select(slice(n))


def records(path: Path, start: int, record_bytes: int, count: int) -> Iterator[NDArray[np.uint8]]:
    """The bytes from `start` on, `count` whole records at a time."""
    file = os.open(
        path, os.O_RDONLY | getattr(os, "O_BINARY", 0)
    )  # A file object would cost small files dear.
    try:
        left = os.fstat(file).st_size - start
        if left % record_bytes:
            raise cut_off("in the middle of an event")
        if start:
            os.lseek(file, start, os.SEEK_SET)
        while left > 0:
            length = min(left, count * record_bytes)
            if len(block := os.read(file, length)) != length:
                raise cut_off("while it is being read")
            left -= length
            yield np.frombuffer(block, np.uint8)
    finally:
        os.close(file)
