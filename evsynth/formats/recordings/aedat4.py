"""AEDAT 4, from DV, decoded by faery. Of several cameras, the first is read."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import faery
import numpy as np

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.recording import Chunk, Recording, cut_off, damaged

MAGIC_BYTES = 14
BATCH_EVENTS = 1 << 15


def open_recording(path: Path, sensor: Sensor | None) -> Recording:
    _check_framing(path)
    with _decoder(path) as decoder:
        cameras = {track.id: track.dimensions for track in decoder.tracks() if track.data_type == "events"}
    if not cameras:
        raise UserError("The file has no stream of events. Record the camera's events output.")
    camera = min(cameras)

    def decode(size: int) -> Iterator[Chunk]:
        packets, count = [], 0
        with _decoder(path) as decoder:
            for track, packet in decoder:
                if track.id == camera:
                    packets.append(packet)
                    if (count := count + len(packet)) >= min(size, BATCH_EVENTS):
                        yield _columns(packets)
                        packets, count = [], 0
        yield _columns(packets)

    return Recording(path, Sensor.parse("{}x{}".format(*cameras[camera])), decode)


def _columns(packets: list[np.ndarray]) -> Chunk:
    events = np.frombuffer(b"".join(packet.view(np.uint8).data for packet in packets), faery.EVENTS_DTYPE)
    t, x, y, p = (events[name] for name in ("t", "x", "y", "on"))
    return Chunk(t.astype(np.int64), x.astype(np.int16), y.astype(np.int16), p.astype(np.int8))


@contextmanager
def _decoder(path: Path) -> Iterator["faery.aedat.Decoder"]:
    try:
        with faery.aedat.Decoder(path) as decoder:
            yield decoder
    except RuntimeError as error:
        raise damaged(error) from error


def _check_framing(path: Path) -> None:
    """faery trusts the header's offsets and each packet's length, and takes some cuts for the file's end."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        file.seek(MAGIC_BYTES)
        length = int.from_bytes(file.read(4), "little")
        if (at := MAGIC_BYTES + 4 + length) > size:
            raise cut_off("in its header")
        index = _index_position(file.read(length))
        end = size if index < 0 else index
        while at + 8 <= min(end, size):
            file.seek(at + 4)
            at += 8 + int.from_bytes(file.read(4), "little")
        if at != end or end > size:
            raise damaged("its packets do not add up to its length")


def _index_position(header: bytes) -> int:
    """Where the packets end, or −1. The header is a FlatBuffers table: compression, this, a description."""

    def number(form: str, at: int) -> int:
        if not 0 <= at <= len(header) - struct.calcsize(form):
            raise damaged("its header points outside itself")
        return int(struct.unpack_from(form, header, at)[0])

    table = number("<I", 0)
    fields = table - number("<i", table)
    if number("<H", fields) < 10:
        raise damaged("its header has no description")
    compression, index, description = (number("<H", fields + at) for at in (4, 6, 8))
    number("<i", table + compression)
    text = table + description + number("<I", table + description)
    end = text + 4 + number("<I", text)
    number("<B", end - 1)
    try:
        header[text + 4 : end].decode()
    except UnicodeDecodeError as error:
        raise damaged("its header's description is no text") from error
    return number("<q", table + index) if index else -1
