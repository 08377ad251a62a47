"""NumPy's `.npy` and `.npz`: named fields (tonic), an array a column (SpikingJelly), or four plain columns.

Only headers and numbers are read, so nothing is ever unpickled.
"""

import math
import tokenize
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.archives import DAMAGE, check_limits
from evsynth.formats.recordings.columns import (
    FIRST_ROWS,
    Columns,
    find_columns,
    role,
    to_chunks,
    unit_of,
    unnamed_order,
)
from evsynth.formats.recordings.recording import Recording, cut_off, damaged

Opener = Callable[[], AbstractContextManager[IO[bytes]]]
Tables = Callable[[int], Iterator[Columns]]
_KEYS = ("events", "width", "height")
BATCH_ROWS = 1 << 15  # Columns are picked from rows that the processor's cache still holds.


@dataclass(frozen=True)
class _Array:
    open: Opener
    start: int
    shape: tuple[int, ...]
    by_column: bool
    dtype: np.dtype

    @classmethod
    def at(cls, opener: Opener, size: int) -> Self:
        with opener() as file:
            try:
                read = (
                    npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
                )
                array = cls(opener, 0, *read(file))
            except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
                raise damaged(f"no NumPy header: {error}") from error
            start = file.tell()
        if array.dtype.hasobject:
            raise UserError("The file holds pickled objects, which can run code. Save plain numbers instead.")
        promised = start + math.prod(array.shape) * array.dtype.itemsize
        if promised != size or min(array.shape, default=0) < 0 or not array.dtype.itemsize:
            raise damaged(f"it has {size} bytes and its header promises {promised}")
        return cls(opener, start, array.shape, array.by_column, array.dtype)

    def items(self, first: int, count: int, step: int) -> Iterator[NDArray]:
        """`count` items in the order in which they are stored, `step` at a time."""
        with self.open() as file:
            file.seek(self.start + first * self.dtype.itemsize)
            for done in range(0, count, step):
                length = min(step, count - done) * self.dtype.itemsize
                if len(data := file.read(length)) < length:
                    raise cut_off("in the middle of an array")
                yield np.frombuffer(data, self.dtype)


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    if path.suffix.lower() == ".npy":
        arrays = {"events": _Array.at(lambda: path.open("rb"), path.stat().st_size)}
    else:
        with _zip(path) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        check_limits(path, len(sizes), sum(sizes.values()))
        # Other members, such as a pickled note, are never looked at.
        wanted = [name for name in sizes if len(sizes) == 1 or role(name[:-4]) or name[:-4] in _KEYS]
        arrays = {name[:-4]: _Array.at(partial(_member, path, name), sizes[name]) for name in wanted}
        if "width" in arrays and "height" in arrays:
            sides = (next(arrays.pop(side).items(0, 1, 1))[0] for side in ("width", "height"))
            sensor = Sensor.parse("x".join(str(side).removesuffix(".0") for side in sides))
    if "events" in arrays or len(arrays) == 1:
        array = arrays.get("events") or next(iter(arrays.values()))
        if array.dtype.names:
            tables, unit = _fields(array, time_unit)
        else:
            (tables, order), unit = _matrix(array), time_unit
            tonics = array.dtype == np.float64 and array.shape[1] == 4 and order == [3, 0, 1, 2]
            if tonics and unit and not array.by_column and path.suffix.lower() == ".npy":
                from evsynth.formats.recordings import float_rows  # Only this layout pays for loading Numba.

                return Recording(path, sensor, partial(float_rows.decode, path, array.start, unit))
    else:
        tables, unit = _separate(arrays, time_unit)
    return Recording(path, sensor, lambda size: to_chunks(tables(size), unit))


def _fields(array: _Array, time_unit: str | None) -> tuple[Tables, str | None]:
    fields = array.dtype.names or ()
    names = [fields[place] for place in find_columns(fields)]
    if len(array.shape) != 1 or any(array.dtype[name].shape for name in names):
        raise _no_events(array)

    def tables(size: int) -> Iterator[Columns]:
        return (
            [rows[name] for name in names] for rows in array.items(0, array.shape[0], min(size, BATCH_ROWS))
        )

    return tables, unit_of(names[0], array.dtype[names[0]], time_unit)


def _matrix(array: _Array) -> tuple[Tables, list[int]]:
    """The tables of an array of four columns or four rows, and the places of t, x, y and p in it."""
    if len(array.shape) != 2 or 4 not in array.shape:
        raise _no_events(array)
    n = math.prod(array.shape) // 4

    def unordered(size: int) -> Iterator[Columns]:
        if array.by_column == (array.shape[1] == 4):
            return zip(*(array.items(column * n, n, size) for column in range(4)), strict=True)
        return (list(items.reshape(-1, 4).T) for items in array.items(0, 4 * n, 4 * min(size, BATCH_ROWS)))

    first = np.column_stack(next(unordered(FIRST_ROWS), [[]] * 4))
    order = unnamed_order(first, "xypt")
    return (lambda size: ([columns[place] for place in order] for columns in unordered(size))), order


def _separate(arrays: dict[str, _Array], time_unit: str | None) -> tuple[Tables, str | None]:
    keys = list(arrays)
    names = [keys[place] for place in find_columns(keys)]
    shapes = [arrays[name].shape for name in names]
    n = math.prod(shapes[0])
    if any(shape not in ((n,), (n, 1), (1, n)) for shape in shapes):
        raise UserError(f"t, x, y and p must be lists of one length, but have the shapes {shapes}.")

    def tables(size: int) -> Iterator[Columns]:
        return zip(*(arrays[name].items(0, n, size) for name in names), strict=True)

    return tables, unit_of(names[0], arrays[names[0]].dtype, time_unit)


def _no_events(array: _Array) -> UserError:
    return UserError(f"An array of shape {array.shape} is no list of events. Save rows of x, y, p and t.")


@contextmanager
def _zip(path: Path) -> Iterator[zipfile.ZipFile]:
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                yield archive
        except UserError:
            raise
        except DAMAGE as error:
            raise damaged(error) from error


@contextmanager
def _member(path: Path, name: str) -> Iterator[IO[bytes]]:
    with _zip(path) as archive, archive.open(name) as file:
        yield file
