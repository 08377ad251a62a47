"""AEDAT 2.0, from jAER and v2e: big-endian pairs of an address and a 32-bit time.

Addresses count from the bottom right, so even converting a file takes its sensor's size.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.aedat import HEADER_LINE, sensor_of
from evsynth.formats.recordings.binary import decode_records, header_lines, records, unwrap_times
from evsynth.formats.recordings.recording import ASK_SENSOR, CHUNK_EVENTS, Chunk, Recording, damaged, first_of

DVS128, DVS640 = Sensor(128, 128), Sensor(640, 480)
FRAME, TRIGGER, LOW_BITS, CAMERA = 1 << 31, 1 << 10, 0x3FF, 0xF
FEWEST_RECORDS = 8
"""Fewer may all be triggers, and tell nothing of the layout."""


class Bits(NamedTuple):
    """Where an address holds what. It is an event if its bits under `mask` are `value`."""

    x_at: int
    x_mask: int
    y_at: int
    p_at: int
    inverted: int
    mask: int
    value: int = 0


DAVIS_BITS = Bits(12, 0x3FF, 22, 11, 0, FRAME | TRIGGER)
DVS128_BITS = Bits(1, 0x7F, 8, 0, 1, 0xFFFF8000)
V2E_640_BITS = Bits(1, 0x3FF, 11, 0, 0, FRAME)
# v2e has no triggers, and marks noise with their bit.
V2E_BITS = DAVIS_BITS._replace(mask=FRAME)


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    lines, following = header_lines(path, HEADER_LINE, (b"#End Of ASCII Header",))
    if not lines:
        raise damaged("its first line is no text")
    # A DAVIS event in raw rows 140 to 143 starts with "#", and can hold a line feed in its next two bytes.
    if len(lines[-1]) < 4 and (path.stat().st_size - sum(map(len, lines[:-1]))) % 8 == 0:
        following = lines.pop() + following
    header = b"".join(lines)
    addresses = np.frombuffer(following, ">u4", len(following) // 8 * 2)[::2].astype(np.int64)
    bits, sensor = _layout(header, addresses, sensor)
    if sensor is None:
        raise UserError(ASK_SENSOR)
    if not re.search(rb"^# ?AEChip:.*multi", header, re.MULTILINE | re.IGNORECASE) or bits != DAVIS_BITS:
        _require_fit(bits, addresses)
        return _camera(path, len(header), bits, sensor)
    numbers: set[int] = set()
    for block in records(path, len(header), 8, CHUNK_EVENTS):
        address = block.view(">u4")[::2]
        numbers.update(np.flatnonzero(np.bincount(address[address & bits.mask == 0] & CAMERA)).tolist())
    each = {n: bits._replace(mask=bits.mask | CAMERA, value=n) for n in sorted(numbers or {0})}
    return first_of({f"camera {n}": partial(_camera, path, len(header), each[n], sensor) for n in each})


def _layout(header: bytes, addresses: NDArray, sensor: Sensor | None) -> tuple[Bits, Sensor | None]:
    """By the camera that the header names, or else by the file's first addresses."""
    if chip := re.search(rb"^# ?AEChip: *(?:\S*\.)?(\S+)", header, re.MULTILINE):
        name = chip[1].decode(errors="replace")
        if "davis" in name.lower():
            return DAVIS_BITS, sensor_of(name) or sensor
        if sensor_of(name) is None:
            raise UserError(f"The camera is {name!r}. Of AEDAT 2.0, only DVS128 and DAVIS files can be read.")
        return DVS128_BITS, DVS128
    # A DAVIS event leaves an address's lowest ten bits empty.
    low = addresses & LOW_BITS > 0
    if b"v2e" in header:
        return V2E_640_BITS if sensor == DVS640 and low.any() else V2E_BITS, sensor
    if 2 * np.count_nonzero(low & (addresses & DVS128_BITS.mask == 0)) > len(addresses):
        return DVS128_BITS, DVS128
    return DAVIS_BITS, sensor


def _require_fit(bits: Bits, addresses: NDArray) -> None:
    if bits == DVS128_BITS:
        # Bit 15 marks its triggers.
        misfits = addresses >> 16 > 0
    else:
        misfits = addresses[addresses & bits.mask == 0] & (0 if bits == V2E_640_BITS else LOW_BITS) > 0
    if len(misfits) >= FEWEST_RECORDS and 2 * np.count_nonzero(misfits) > len(misfits):
        raise UserError(
            "Most records do not fit the camera that the header or --sensor names. Check the sensor's size, "
            "or open the file in jAER with the right camera and save it again."
        )


def _camera(path: Path, start: int, bits: Bits, sensor: Sensor) -> Recording:
    def decode(size: int) -> Iterator[Chunk]:
        now = np.zeros(1, np.int64)

        def fill(block: NDArray, *columns: NDArray) -> int:
            return _decode(block.view(np.uint64), now, tuple(bits), *sensor, *columns)

        return decode_records(path, start, 8, size, fill)

    return Recording(path, sensor, decode, as_recorded=True)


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
    bits: tuple[int, ...],
    width: int,
    height: int,
    t: NDArray,
    x: NDArray,
    y: NDArray,
    p: NDArray,
) -> int:
    """Fill the columns and return the events' count. `now` carries the last time."""
    x_at, x_mask, y_at, p_at, inverted, mask, value = bits
    others = np.int64(0)
    for i in range(len(words)):  # Without a branch, this runs on several records at once.
        record = _swapped(words[i])
        address = np.int64(record >> np.uint64(32))
        t[i] = np.int64(record) & 0xFFFFFFFF
        x[i], y[i] = width - 1 - (address >> x_at & x_mask), height - 1 - (address >> y_at)
        p[i] = (address >> p_at & 1 ^ inverted) | (address & mask != value) << 1
        others |= address & mask ^ value
    n = len(words)
    if others:
        n = 0
        for i in range(len(words)):
            t[n], x[n], y[n], p[n] = t[i], x[i], y[i], p[i]
            n += p[i] < 2
    unwrap_times(t[:n], now)
    return n
