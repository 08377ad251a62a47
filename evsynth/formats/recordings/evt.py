"""Prophesee `.raw` in EVT 2 and EVT 3: words whose top four bits say what the rest is.

Time comes in a high and a low part. Events before the first high part have no time, and are left out, as
Prophesee's decoders do. faery is not used: it takes any step back of EVT 2's clock for a wrap, 4.8 hours.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import decode_records, records, unwrap
from evsynth.formats.recordings.prophesee import read_header
from evsynth.formats.recordings.recording import Chunk, Recording, damaged

TIME_HIGH = 8
# EVT 3's other words. A vector is a mask of the next 12 or 8 pixels of a row.
ROW, GREY_ROW, EVENT, VECTOR_START, VECTOR_12, VECTOR_8, TIME_LOW = range(7)
UNKNOWN = -1


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    header = read_header(path)
    stated = re.search(r"^% (?:evt |format evt)([\d.]+)", header.text, re.MULTILINE)
    version = stated[1].removesuffix(".0") if stated else None
    if version not in ("2", "3"):
        found = f"EVT {version}" if version else "no encoding"
        raise UserError(
            f"The header names {found}, and only EVT 2.0 and 3.0 can be read. "
            "Convert the file to .dat with Prophesee's tools."
        )

    def decode(size: int) -> Iterator[Chunk]:
        state = np.array([UNKNOWN, 0, UNKNOWN, 0, 0])

        def fill(block: NDArray, *columns: NDArray) -> int:
            return int(_decode_evt2(block.view(np.uint32), state, header.t0, *columns))

        if version == "2":
            yield from decode_records(path, header.length, 4, size, fill)
        else:
            for block in records(path, header.length, 2, size):
                chunk = Chunk.empty(_count_evt3(block.view(np.uint16)))
                yield chunk.select(slice(_decode_evt3(block.view(np.uint16), state, header.t0, *chunk)))
        if state[0] == UNKNOWN and path.stat().st_size > header.length:
            raise damaged("it holds no time")

    return Recording(path, header.sensor or sensor, decode, as_recorded=True)


@njit(cache=True)
def _decode_evt2(
    words: NDArray, state: NDArray, t0: int, t: NDArray, x: NDArray, y: NDArray, p: NDArray
) -> np.int64:
    """Fill the columns and return the events' count. `state[0]` carries the time's high part."""
    high = state[0]
    base = t0 + (high << 6)
    n = np.uint64(0)
    for word in words:
        kind = word >> 28
        if kind <= 1:
            t[n], x[n], y[n], p[n] = base + (word >> 22 & 0x3F), word >> 11 & 0x7FF, word & 0x7FF, kind
            n += np.uint64(high != UNKNOWN)
        elif kind == TIME_HIGH:
            high = unwrap(word & 0xFFFFFFF, max(high, 0), 28)
            base = t0 + (high << 6)
    state[0] = high
    return np.int64(n)


@njit(cache=True)
def _count_evt3(words: NDArray) -> int:
    """The most events that the words can hold."""
    count = 0
    for i in range(len(words)):
        kind = words[i] >> 12
        count += (kind == EVENT) + 12 * (kind == VECTOR_12) + 8 * (kind == VECTOR_8)
    return count


@njit(cache=True)
def _decode_evt3(
    words: NDArray, state: NDArray, t0: int, t: NDArray, x: NDArray, y: NDArray, p: NDArray
) -> np.int64:
    """Fill the columns and return the events' count. A word says only what changes; `state` is the rest."""
    high, low, row, column, on = state
    n = np.uint64(0)
    for word in words:
        kind, value = word >> 12, word & 0xFFF
        if kind == EVENT:
            t[n], x[n], y[n], p[n] = t0 + (high << 12 | low), value & 0x7FF, row, value >> 11
            n += np.uint64((high | row) >= 0)
        elif kind == ROW:
            row = value & 0x7FF
        elif kind == TIME_LOW:
            low = value
        elif kind == VECTOR_START:
            column, on = value & 0x7FF, value >> 11
        elif kind == VECTOR_12 or kind == VECTOR_8:  # noqa: SIM109
            span = 12 if kind == VECTOR_12 else 8
            for bit in range(span if (high | row) >= 0 else 0):
                t[n], x[n], y[n], p[n] = t0 + (high << 12 | low), column + bit, row, on
                n += np.uint64(value >> bit & 1)
            column = min(column + span, 1 << 14)  # Off any sensor, and still an int16.
        elif kind == TIME_HIGH:
            before, high = high, unwrap(value, max(high, 0), 12)
            low = low if high == before else 0
        elif kind == GREY_ROW:
            row = UNKNOWN
    state[0], state[1], state[2], state[3], state[4] = high, low, row, column, on
    return np.int64(n)
