"""HDF5: a dataset a column under `events` (DSEC), or one dataset `events` of rows t, x, y, p (v2e)."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # Importing it adds Blosc, which DSEC is compressed with.
import numpy as np

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.columns import (
    FIRST_ROWS,
    Columns,
    find_columns,
    microseconds,
    to_chunks,
    unit_of,
    unnamed_order,
)
from evsynth.formats.recordings.recording import Chunk, Recording, damaged


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    with _hdf5(path) as file:
        events = _child(file, "events") if "events" in file else file
        for holder in (file, events):
            if "width" in holder.attrs and "height" in holder.attrs:
                sensor = Sensor.parse(f"{holder.attrs['width']}x{holder.attrs['height']}")
        name, dtype = _time_column(events)
        unit = unit_of(
            name, dtype, time_unit or ("us" if "t_offset" in file and dtype.kind in "iu" else None)
        )
        offset = 0
        if "t_offset" in file:  # DSEC's, which puts events on its images' clock
            stored = _child(file, "t_offset")
            if stored.size != 1:
                raise UserError("t_offset must be one number of microseconds.")
            offset = int(microseconds(np.ravel(stored[()]), "us")[0])

    def tables(size: int) -> Iterator[Columns]:
        with _hdf5(path) as file:
            yield from _tables(file.get("events", file), size)

    def decode(size: int) -> Iterator[Chunk]:
        return (
            chunk._replace(t=chunk.t + offset) if offset else chunk for chunk in to_chunks(tables(size), unit)
        )

    return Recording(path, sensor, decode)


def _names(events: h5py.Group | h5py.Dataset) -> list[str]:
    names = list(events if isinstance(events, h5py.Group) else events.dtype.names)
    return [names[place] for place in find_columns(names)]


def _time_column(events: h5py.Group | h5py.Dataset) -> tuple[str, np.dtype]:
    """The name and type of the times, once the shapes are found to be those of a list of events."""
    if isinstance(events, h5py.Group):
        names = _names(events)
        shapes = [_child(events, name).shape for name in names]
        if len(set(shapes)) > 1 or len(shapes[0]) != 1:
            raise UserError(f"t, x, y and p must be lists of one length, but have the shapes {shapes}.")
        return names[0], events[names[0]].dtype
    if events.dtype.names and events.ndim == 1:
        name = _names(events)[0]
        return name, events.dtype[name]
    if events.ndim != 2 or events.shape[1] != 4:
        raise UserError(f"`events` has the shape {events.shape}. Save rows of t, x, y and p.")
    return "t", events.dtype


def _tables(events: h5py.Group | h5py.Dataset, size: int) -> Iterator[Columns]:
    if isinstance(events, h5py.Group):
        columns = [events[name] for name in _names(events)]
        for at in range(0, len(columns[0]), size):
            yield [column[at : at + size] for column in columns]
        return
    keys: list = _names(events) if events.dtype.names else unnamed_order(events[:FIRST_ROWS], "txyp")
    for at in range(0, len(events), size):
        rows = events[at : at + size]
        yield [rows.T[key] for key in keys]


def _child(group: h5py.Group, name: str) -> h5py.Group | h5py.Dataset:
    """A member whose numbers all lie in this file. HDF5 would fetch them from others, or make up zeros."""
    elsewhere = UserError(f"`{name}` is a link, or stored in another file. Save the events in this one.")
    if not isinstance(group.get(name, getlink=True), h5py.HardLink):
        raise elsewhere
    child = group[name]
    if isinstance(child, h5py.Dataset) and child.size:
        if child.external or child.is_virtual:
            raise elsewhere
        if child.chunks:
            wanted = math.prod(-(-side // part) for side, part in zip(child.shape, child.chunks, strict=True))
            whole = child.id.get_num_chunks() >= wanted
        else:
            whole = child.id.get_storage_size() >= child.nbytes
        if not whole:
            raise damaged(f"part of `{name}` was never written")
        if child.chunks and child.id.get_create_plist().get_nfilters():
            _check_blosc(child)
    return child


def _check_blosc(dataset: h5py.Dataset) -> None:
    """Blosc trusts the length in a chunk's first 16 bytes, and crashes the process on a wrong one."""
    filters = dataset.id.get_create_plist()
    last = filters.get_nfilters() - 1
    if filters.get_filter(last)[0] != hdf5plugin.BLOSC_ID:
        return
    chunks: list[Any] = []
    dataset.id.chunk_iter(chunks.append)
    with Path(dataset.file.filename).open("rb", buffering=0) as file:
        for chunk in chunks:
            file.seek(chunk.byte_offset + 12)
            if not chunk.filter_mask >> last & 1 and int.from_bytes(file.read(4), "little") > chunk.size:
                raise damaged(f"a chunk of `{dataset.name}` is shorter than it claims")


@contextmanager
def _hdf5(path: Path) -> Iterator[h5py.File]:
    path.stat()  # A missing file is reported as that.
    try:
        with h5py.File(path, locking=False) as file:
            yield file
    except UserError:
        raise
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise damaged(error) from error
