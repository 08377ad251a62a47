"""Events to a file, in the form that its suffix names."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Self

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.lib import format as npy

from evsynth.errors import UserError
from evsynth.events.clip import EVENT, Clip, Sensor
from evsynth.formats.recordings import stream
from evsynth.formats.recordings.guarded import GuardedFile
from evsynth.formats.shards import EVENT_SCHEMA

PARQUET = (".parquet", ".parq", ".pq", "")
BATCH_EVENTS = 65_536


@dataclass(frozen=True)
class Events:
    """A table `t, x, y, p`, perhaps with further columns, that can be gone through more than once."""

    batches: Callable[[], Iterator[pa.RecordBatch]]
    schema: pa.Schema
    count: int
    sensor: Sensor | None

    @classmethod
    def of(cls, clip: Clip) -> Self:
        table = pa.table([clip.t, clip.x, clip.y, clip.p], schema=EVENT_SCHEMA)
        return cls(lambda: iter(table.to_batches(BATCH_EVENTS)), table.schema, len(clip), clip.sensor)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype([(field.name, field.type.to_pandas_dtype()) for field in self.schema])

    def rows(self) -> Iterator[np.ndarray]:
        for batch in self.batches():
            columns = [column.to_numpy(zero_copy_only=False) for column in batch.columns]
            yield np.rec.fromarrays(columns, dtype=self.dtype)


@contextmanager
def as_suffix_says(path: Path) -> Iterator[Path]:
    """Yield a path for a Parquet table, which then becomes `path` in the form that its suffix names."""
    if path.suffix.lower() in PARQUET:
        yield path
        return
    if path.suffix.lower() not in WRITERS:
        raise UserError(f"evsynth writes no {path.suffix} files. Choose from .parquet, {', '.join(WRITERS)}.")
    yield (table := path.with_suffix(".parquet"))
    with pq.ParquetFile(table, pre_buffer=False, buffer_size=1 << 20) as file:
        batches = partial(file.iter_batches, BATCH_EVENTS, use_threads=False)
        events = Events(batches, file.schema_arrow, file.metadata.num_rows, stream(table).sensor)
        WRITERS[path.suffix.lower()](events, path)


def write_text(events: Events, path: Path, separator: str = ",", time: str = "t") -> None:
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=separator)
    with path.open("wb") as file:
        file.write(f"{separator.join([time, *events.schema.names[1:]])}\n".encode())
        for batch in events.batches():
            pyarrow.csv.write_csv(batch, file, options)


def write_hdf5(events: Events, path: Path, duration_us: int | None = None) -> None:
    """DSEC's layout. With a duration it has `ms_to_idx`: the first event at or after each millisecond."""
    import h5py

    packing = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
    marks = np.arange(0, duration_us + 1000, 1000) if duration_us is not None else np.empty(0, np.int64)
    with GuardedFile(path) as guarded, h5py.File(guarded, "w") as file:
        chunks = (min(events.count, BATCH_EVENTS),) if events.count else None
        columns = {
            name: file.create_dataset(
                f"events/{name}", (events.count,), events.dtype[name], chunks=chunks, **packing
            )
            for name in events.schema.names
        }
        at, firsts = 0, np.zeros(len(marks), np.int64)
        for rows in events.rows():
            for name, column in columns.items():
                column[at : at + len(rows)] = rows[name]
            at, firsts = at + len(rows), firsts + np.searchsorted(rows["t"], marks)
            guarded.check()
        file["t_offset"] = np.int64(0)
        file.attrs.update(events.sensor._asdict() if events.sensor else {})
        if duration_us is not None:
            file["ms_to_idx"], file.attrs["duration_us"] = firsts, duration_us


def write_npy(events: Events, path: Path) -> None:
    with path.open("wb") as file:
        _write_array(file, events.dtype, events.count, events.rows())


def write_npz(events: Events, path: Path) -> None:
    """An array a column, and the sensor's `width` and `height`."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in events.schema.names:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                _write_array(file, events.dtype[name], events.count, (rows[name] for rows in events.rows()))
        for name, side in (events.sensor._asdict() if events.sensor else {}).items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, side)


def write_aedat4(events: Events, path: Path) -> None:
    from faery import EVENTS_DTYPE, file_encoder

    if events.sensor is None:
        raise UserError("AEDAT 4 states its sensor's size. Pass it as --sensor WxH.")
    if events.dtype != EVENT:
        raise UserError(
            "AEDAT 4 has no room for further columns. Choose another suffix, or leave out --mark."
        )

    def packets() -> Iterator[np.ndarray]:
        last = 0
        for rows in events.rows():
            if (np.diff(rows["t"], prepend=last) < 0).any():
                raise UserError("AEDAT 4 takes times that rise from zero on. Choose another suffix.")
            last = rows["t"][-1]
            yield rows.astype(EVENTS_DTYPE)

    def is_whole() -> bool:
        try:
            return sum(len(chunk.t) for chunk in stream(path).chunks()) == events.count
        except UserError:
            return False

    with checked(is_whole):
        file_encoder.events_to_file(packets(), path, dimensions=tuple(events.sensor), file_type="aedat")


@contextmanager
def checked(is_whole: Callable[[], bool]) -> Iterator[None]:
    """faery's encoders report a full disk as a `RuntimeError`, or in their last write not at all."""
    try:
        yield
    except RuntimeError as error:
        raise OSError(str(error)) from error
    if not is_whole():
        raise OSError("A file could not be written to its end. Is the disk full?")


def _write_array(file: IO[bytes], dtype: np.dtype, count: int, parts: Iterator[np.ndarray]) -> None:
    header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": (count,)}
    npy.write_array_header_1_0(file, header)
    for part in parts:
        file.write(part.tobytes())


WRITERS: dict[str, Callable[[Events, Path], None]] = {
    ".csv": write_text,
    ".tsv": partial(write_text, separator="\t"),
    # Readers of events.txt would take a bare `t` for seconds.
    ".txt": partial(write_text, separator=" ", time="t_us"),
    ".h5": write_hdf5,
    ".hdf5": write_hdf5,
    ".npy": write_npy,
    ".npz": write_npz,
    ".aedat4": write_aedat4,
}
