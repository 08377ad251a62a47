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
from evsynth.formats.recordings.binary import decode_records, header_lines, unwrap_times
from evsynth.formats.recordings.recording import ASK_SENSOR, Chunk, Recording, damaged

DVS128 = Sensor(128, 128)


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    lines, following = header_lines(path, HEADER_LINE, (b"#End Of ASCII Header",))
    if not lines:
        raise damaged("its first line is no text")
    # A DAVIS event in raw rows 140 to 143 starts with "#", and can hold a line feed in its next two bytes.
    if len(lines[-1]) < 4 and (path.stat().st_size - sum(map(len, lines[:-1]))) % 8 == 0:
        following = lines.pop() + following
    header = b"".join(lines)
    if chip := re.search(rb"^# ?AEChip: *(?:\S*\.)?(\S+)", header, re.MULTILINE):
        name = chip[1].decode(errors="replace")
        davis = "davis" in name.lower()
        if not davis and sensor_of(name) is None:
            raise UserError(f"The camera is {name!r}. Of AEDAT 2.0, only DVS128 and DAVIS files can be read.")
        sensor = sensor_of(name) or sensor
    else:
        davis = not _has_dvs128_addresses(following)
    if sensor is None:
        raise UserError(ASK_SENSOR)
    width, height = sensor if davis else DVS128

    def decode(size: int) -> Iterator[Chunk]:
        now = np.zeros(1, np.int64)

        def fill(block: NDArray, *columns: NDArray) -> int:
            return _decode(block.view(np.uint64), now, davis, width, height, *columns)

        return decode_records(path, len(header), 8, size, fill)

    return Recording(path, Sensor(width, height), decode)


def _has_dvs128_addresses(records: bytes) -> bool:
    """A DVS128 uses an address's lowest 15 bits, of which a DAVIS event leaves the lowest ten empty."""
    address = np.frombuffer(records, ">u4", len(records) // 8 * 2)[::2].astype(np.uint32)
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
    now: NDArray,
    davis: bool,
    width: int,
    height: int,
    t: NDArray,
    x: NDArray,
    y: NDArray,
    p: NDArray,
) -> int:
    """Fill the columns and return the events' count. `now` carries the last time."""
    no_pixel = 1 << 31 | 1 << 10 if davis else 0xFFFF8000
    x_at, x_mask, y_at, p_at, inverted = (12, 0x3FF, 22, 11, 0) if davis else (1, 0x7F, 8, 0, 1)
    others = np.int64(0)
    for i in range(len(words)):  # Without a branch, this runs on several records at once.
        record = _swapped(words[i])
        address = np.int64(record >> np.uint64(32))
        t[i] = np.int64(record) & 0xFFFFFFFF
        x[i], y[i] = width - 1 - (address >> x_at & x_mask), height - 1 - (address >> y_at)
        p[i] = (address >> p_at & 1 ^ inverted) | (address & no_pixel != 0) << 1
        others |= address & no_pixel
    n = len(words)
    if others:
        n = 0
        for i in range(len(words)):
            t[n], x[n], y[n], p[n] = t[i], x[i], y[i], p[i]
            n += p[i] < 2
    unwrap_times(t[:n], now)
    return n
