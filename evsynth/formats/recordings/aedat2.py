"""AEDAT 2.0, from jAER and v2e: big-endian pairs of an address and a 32-bit time.

Addresses count from the bottom right, so even converting a file takes its sensor's size.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.aedat import HEADER_LINE, sensor_of
from evsynth.formats.recordings.binary import header_lines, records, unwrap
from evsynth.formats.recordings.recording import ASK_SENSOR, Chunk, Recording

DVS128 = Sensor(128, 128)


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    lines = header_lines(path, HEADER_LINE, (b"#End Of ASCII Header",))
    # A DAVIS event in raw rows 140 to 143 starts with "#", and can hold a line feed in its next two bytes.
    if len(lines[-1]) < 4 and (path.stat().st_size - sum(map(len, lines[:-1]))) % 8 == 0:
        lines.pop()
    header = b"".join(lines)
    if chip := re.search(rb"^# ?AEChip: *(?:\S*\.)?(\S+)", header, re.MULTILINE):
        name = chip[1].decode(errors="replace")
        davis = "davis" in name.lower()
        if not davis and sensor_of(name) is None:
            raise UserError(f"The camera is {name!r}. Of AEDAT 2.0, only DVS128 and DAVIS files can be read.")
        sensor = sensor_of(name) or sensor
    else:
        davis = not _has_dvs128_addresses(path, len(header))
    if sensor is None:
        raise UserError(ASK_SENSOR)
    width, height = sensor if davis else DVS128

    def decode(size: int) -> Iterator[Chunk]:
        now = 0
        for block in records(path, len(header), 8, size):
            chunk = Chunk.empty(len(block) // 8)
            n, now = _decode(block.view(np.uint64), now, davis, width, height, *chunk)
            yield chunk.select(slice(n))

    return Recording(path, Sensor(width, height), decode)


def _has_dvs128_addresses(path: Path, start: int) -> bool:
    """A DVS128 uses an address's lowest 15 bits, of which a DAVIS event leaves the lowest ten empty."""
    address = next(records(path, start, 8, 4096), np.empty(0, np.uint8)).view(">u4")[::2]
    return bool(np.count_nonzero((address < 1 << 15) & (address & 0x3FF > 0)) * 2 > len(address))


@njit(cache=True, inline="always")
def _swapped(word: np.uint64) -> np.uint64:
    """The bytes in reverse order. The compiler makes one instruction of this."""
    pairs, quads = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)
    word = (word & pairs) << np.uint64(8) | (word >> np.uint64(8)) & pairs
    word = (word & quads) << np.uint64(16) | (word >> np.uint64(16)) & quads
    return word << np.uint64(32) | word >> np.uint64(32)


@njit(cache=True)
def _decode(
    words: NDArray,
    now: int,
    davis: bool,
    width: int,
    height: int,
    t: NDArray,
    x: NDArray,
    y: NDArray,
    p: NDArray,
) -> tuple[int, int]:
    """Fill the columns; return the events' count and the last time."""
    no_pixel = 1 << 31 | 1 << 10 if davis else 0xFFFF8000
    n = np.uint64(0)
    for word in words:
        record = _swapped(word)
        address = np.int64(record >> np.uint64(32))
        if address & no_pixel:
            continue
        if davis:
            column, row, on = address >> 12 & 0x3FF, address >> 22, address >> 11 & 1
        else:
            column, row, on = address >> 1 & 0x7F, address >> 8, ~address & 1
        now = unwrap(np.int64(record) & 0xFFFFFFFF, now, 32)
        t[n], x[n], y[n], p[n] = now, width - 1 - column, height - 1 - row, on
        n += np.uint64(1)
    return int(n), now
