"""One recording as a Parquet table `t, x, y, p`, with the sensor in its metadata where it is known."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import DTypeLike, NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.formats.recordings.columns import Columns, find_columns, to_chunks, unit_of
from evsynth.formats.recordings.recording import CHUNK_EVENTS, Chunk, Recording, damaged
from evsynth.formats.shards import EVENT_SCHEMA, event_writer

METADATA_KEY = b"evsynth"


@contextmanager
def write_table(
    path: Path, sensor: Sensor | None, extra: Mapping[str, DTypeLike] | None = None
) -> Iterator[Callable[..., None]]:
    """Yield `write(events, **columns)`, which appends a `Chunk` or a `Clip` to a new table at `path`.

    Rows are written as they come. `extra` names further columns and their NumPy types, and each call then
    passes an array for each. With no call at all the result is a readable, empty table.

        with write_table(path, recording.sensor, {"signal": bool}) as write:
            for chunk in recording.chunks():
                write(chunk, signal=chunk.p == 1)
    """
    types = {name: pa.from_numpy_dtype(np.dtype(dtype)) for name, dtype in (extra or {}).items()}
    metadata = {"time_unit": "us"} | (sensor._asdict() if sensor else {})
    schema = pa.schema([*EVENT_SCHEMA, *types.items()], {METADATA_KEY: json.dumps(metadata, default=int)})

    with event_writer(path, schema) as writer:

        def write(events: Chunk | Clip, **columns: NDArray) -> None:
            arrays = [events.t, events.x, events.y, events.p, *(columns[name] for name in types)]
            if len(events.t):
                writer.write_table(pa.table(arrays, schema=schema), row_group_size=CHUNK_EVENTS)

        yield write


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    with _parquet(path) as file:
        schema = file.schema_arrow
    names = [schema.names[place] for place in find_columns(schema.names)]
    if "clip_id" in schema.names:
        raise UserError("This is a dataset's shard, with many clips. Open its folder with evsynth.open.")
    for name in names:
        kind = schema.field(name).type
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
            raise UserError(f"{name} holds {kind} and must hold numbers.")
    try:
        metadata = json.loads((schema.metadata or {}).get(METADATA_KEY, "{}"))
        if "width" in metadata:
            sensor = Sensor.parse(f"{metadata['width']}x{metadata['height']}")
    except (ValueError, TypeError, KeyError) as error:
        raise damaged(f"its metadata: {error}") from error
    dtype = np.dtype(schema.field(names[0]).type.to_pandas_dtype())
    unit = unit_of(names[0], dtype, "us" if metadata else time_unit)

    def tables(size: int) -> Iterator[Columns]:
        with _parquet(path) as file:
            for batch in file.iter_batches(min(size, CHUNK_EVENTS), columns=names, use_threads=False):
                if any(column.null_count for column in batch.columns):
                    raise UserError("Some events lack a value. Fill or drop those rows.")
                yield [batch[name].to_numpy(zero_copy_only=False) for name in names]

    return Recording(path, sensor, lambda size: to_chunks(tables(size), unit))


@contextmanager
def _parquet(path: Path) -> Iterator[pq.ParquetFile]:
    with path.open("rb") as handle:
        try:
            yield pq.ParquetFile(
                handle, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True
            )
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise damaged(error) from error
