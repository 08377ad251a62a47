"""AEDAT 3.1, from cAER, as in DVS128 Gesture: packets of one kind of record, each with a 28-byte header."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.aedat import HEADER_LINE, sensor_of
from evsynth.formats.recordings.binary import header_lines
from evsynth.formats.recordings.recording import Chunk, Recording, cut_off, damaged, first_of

END = b"#!END-HEADER"
POLARITY = 1
ANY = -1
PACKET_HEADER = 28


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    lines, _ = header_lines(path, HEADER_LINE, (END,))
    if not lines or not lines[-1].startswith(END):
        raise damaged("its header has no end")
    header = b"".join(lines)
    if re.search(rb"^#Format: (?!RAW)", header, re.MULTILINE):
        raise UserError("The packets are compressed. Save the recording with the format RAW.")
    cameras = re.findall(rb"^#Source (\d{1,5}): *(.*)", header, re.MULTILINE)
    names = {int(source): name.decode(errors="replace").strip() for source, name in cameras} or {ANY: ""}
    sources = list(names) if len(names) > 1 else [ANY]
    return first_of(
        {
            f"source {number}: {name}": partial(_camera, path, len(header), source, sensor_of(name) or sensor)
            for source, (number, name) in zip(sources, names.items(), strict=True)
        }
    )


def _camera(path: Path, start: int, source: int, sensor: Sensor | None) -> Recording:
    def decode(size: int) -> Iterator[Chunk]:
        at, end = start, path.stat().st_size
        packet = np.zeros(3, np.int64)
        while at < end:
            block = np.fromfile(path, np.uint8, min(size * 8 + PACKET_HEADER, end - at), offset=at)
            chunk = Chunk.empty(len(block) // 8)
            n, used = _decode(block, source, packet, *chunk)
            if used < 0:
                raise damaged("a packet's header makes no sense")
            if used == 0:
                break
            at += used
            yield chunk.select(slice(n))
        if at != end or packet[0]:
            raise cut_off("in the middle of a packet")

    return Recording(path, sensor, decode, as_recorded=True)


@njit(cache=True, inline="always")
def _word(block: NDArray, at: int) -> int:
    i, one = np.uint64(at), np.uint64(1)
    low = np.uint32(block[i]) | np.uint32(block[i + one]) << 8
    high = np.uint32(block[i + one + one]) | np.uint32(block[i + one + one + one]) << 8
    return np.int64(low | high << 16).item()


@njit(cache=True)
def _decode(
    block: NDArray, source: int, packet: NDArray, t: NDArray, x: NDArray, y: NDArray, p: NDArray
) -> tuple[np.int64, int]:
    """Fill the columns; return the events' count and the bytes to move on by, or −1 for a bad packet.

    `packet` carries an unfinished one to the next block: events left, bytes after them, the time's high bits.
    """
    left, rest, high = packet
    n, at = np.uint64(0), 0
    while True:
        count = max(min(left, (len(block) - at) // 8), 0)
        for _ in range(count):
            word = _word(block, at)
            t[n], x[n], y[n], p[n] = (
                high | _word(block, at + 4),
                word >> 17,
                word >> 2 & 0x7FFF,
                word >> 1 & 1,
            )
            n += np.uint64(word & 1)
            at += 8
        left -= count
        if left:
            break
        at, rest = at + rest, 0
        if at + PACKET_HEADER > len(block):
            break
        kind, camera = _word(block, at) & 0xFFFF, _word(block, at) >> 16
        size, overflow = _word(block, at + 4), _word(block, at + 12)
        capacity, number = _word(block, at + 16), _word(block, at + 20)
        if (
            (size | overflow | capacity) >> 30
            or size == 0
            or number > capacity
            or (kind == POLARITY and size != 8)
        ):
            return np.int64(0), -1
        left = number if kind == POLARITY and (source == ANY or camera == source) else 0
        at, rest, high = at + PACKET_HEADER, (capacity - left) * size, overflow << 31
    packet[0], packet[1], packet[2] = left, rest, high
    return np.int64(n), at
