"""AEDAT 4, from DV, decoded by the aedat library.

faery is not used: it overwrites a time that steps back with the one before it.
"""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

import aedat
import numpy as np
import pyarrow as pa

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.columns import MAX_US
from evsynth.formats.recordings.recording import Chunk, Recording, cut_off, damaged, first_of

MAGIC_BYTES = 14
CODECS = {0: None, 1: "lz4", 2: "lz4", 3: "zstd", 4: "zstd"}
SOURCE = re.compile(r'/(\d+)/info/">(?:\s*<attr [^<]*</attr>)*?\s*<attr key="source"[^>]*>([^<]*)')


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    description = _check_framing(path)
    with _decoder(path) as decoder:
        cameras = {
            key: stream for key, stream in decoder.id_to_stream().items() if stream["type"] == "events"
        }
    if not cameras:
        raise UserError("The file has no stream of events. Record the camera's events output.")
    sources = dict(SOURCE.findall(description))
    names = {key: sources.get(str(key), "") for key in sorted(cameras)}
    if len(set(names.values()) - {""}) < len(names):
        names = {key: f"stream {key} {name}".strip() for key, name in names.items()}
    sensors = {key: Sensor.parse("{width}x{height}".format(**cameras[key])) for key in names}
    return first_of({name: partial(_camera, path, key, sensors[key]) for key, name in names.items()})


def _camera(path: Path, camera: int, sensor: Sensor) -> Recording:
    def decode(size: int) -> Iterator[Chunk]:
        packets, count = [], 0
        with _decoder(path) as decoder:
            for packet in decoder:
                if packet["stream_id"] == camera:
                    packets.append(packet["events"])
                    if (count := count + len(packets[-1])) >= size:
                        yield _columns(packets, count)
                        packets, count = [], 0
        yield _columns(packets, count)

    return Recording(path, sensor, decode, as_recorded=True)


def _columns(packets: list[np.ndarray], count: int) -> Chunk:
    chunk = Chunk.empty(count)
    if count:
        columns: list[np.ndarray] = list(chunk)
        for name, column in zip(("t", "x", "y", "on"), columns, strict=True):
            # Viewed as the packets' own type, the column is filled by copying and not by casting.
            np.concatenate([packet[name] for packet in packets], out=column.view(packets[0].dtype[name]))
        if chunk.t.min() < -MAX_US or chunk.t.max() > MAX_US:
            raise damaged("a time is out of range")
    return chunk


@contextmanager
def _decoder(path: Path) -> Iterator[aedat.Decoder]:
    try:
        yield aedat.Decoder(path)
    except RuntimeError as error:
        raise damaged(error) from error


def _check_framing(path: Path) -> str:
    """The decoder trusts the header's offsets and the packets' lengths, and takes some cuts for the end.
    Returns the header's description."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(MAGIC_BYTES)
        length = int.from_bytes(file.read(4), "little")
        if (at := MAGIC_BYTES + 4 + length) > size:
            raise cut_off("in its header")
        compression, index, description = _read_header(file.read(length))
        end = size if index < 0 else index
        while at + 8 <= min(end, size):
            file.seek(at + 4)
            at += 8 + int.from_bytes(file.read(4), "little")
        if at != end or end > size:
            raise damaged("its packets do not add up to its length")
        if index >= 0:
            file.seek(index)
            _check_index(file, compression)
    return description


def _check_index(file: BinaryIO, compression: int) -> None:
    """The file ends with an index of its packets, which starts with its own length."""
    try:
        stream = pa.input_stream(file, compression=CODECS[compression])
        prefix = stream.read(4)
        found = sum(map(len, iter(lambda: stream.read(1 << 16), b"")))
    except (OSError, KeyError) as error:
        raise damaged(f"its index: {error}") from error
    if len(prefix) < 4 or found < int.from_bytes(prefix, "little"):
        raise cut_off("in its index")


def _read_header(header: bytes) -> tuple[int, int, str]:
    """The compression, the index's position or −1, and the description, from a FlatBuffers table."""

    def number(form: str, at: int) -> int:
        if not 0 <= at <= len(header) - struct.calcsize(form):
            raise damaged("its header points outside itself")
        return int(struct.unpack_from(form, header, at)[0])

    table = number("<I", 0)
    fields = table - number("<i", table)
    if number("<H", fields) < 10:
        raise damaged("its header has no description")
    compression, index, description = (number("<H", fields + at) for at in (4, 6, 8))
    text = table + description + number("<I", table + description)
    end = text + 4 + number("<I", text)
    number("<B", end - 1)
    try:
        described = header[text + 4 : end].decode()
    except UnicodeDecodeError as error:
        raise damaged("its header's description is no text") from error
    position = number("<q", table + index) if index else -1
    return compression and number("<i", table + compression), position, described
