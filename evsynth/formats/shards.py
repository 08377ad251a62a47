"""The clips of a dataset: Parquet files with a row group a clip.

A shard is `events/<name>.parquet`, and for each of its clips' tables `<table>/<name>.parquet`, with the
same row groups. The first names those tables in its metadata.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from evsynth.events.clip import Clip
from evsynth.formats.rows import Labelled, Row

EVENT_SCHEMA = pa.schema([("t", pa.int64()), ("x", pa.int16()), ("y", pa.int16()), ("p", pa.int8())])
SHARD_SCHEMA = EVENT_SCHEMA.insert(0, pa.field("clip_id", pa.int64()))
EVENTS = "events"
TABLES_KEY = b"evsynth.tables"


def event_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """A writer with the encodings that suit the columns `t`, `x`, `y` and `p`.

    Deltas would store `t` in less room, but fastparquet misreads those, whereas it refuses split bytes.
    """
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        compression_level=3,
        use_dictionary=[name for name in ("clip_id", "p") if name in schema.names],
        column_encoding=dict.fromkeys("txy", "BYTE_STREAM_SPLIT"),
        write_statistics=[name for name in ("clip_id", "t") if name in schema.names],
        write_page_checksum=True,
    )


def _table_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True)


def write_shard(folder: Path, name: str, clips: Iterable[Labelled]) -> list[Row]:
    """Write clips that have the same columns and tables, and return their rows with where each one lies."""
    rows: list[Row] = []
    writers: dict[str, pq.ParquetWriter] = {}
    with ExitStack() as stack:
        for row_group, (clip, row) in enumerate(clips):
            parts = _parts(clip, row.clip_id)
            if writers and writers.keys() != parts.keys():
                raise ValueError(
                    f"Clip {row.clip_id} has {list(parts)}, and those before it {list(writers)}."
                )
            for part, table in parts.items():
                if part not in writers:
                    path = folder / part / f"{name}.parquet"
                    path.parent.mkdir(parents=True, exist_ok=True)
                    # An earlier file may be linked into a dataset, so it is replaced and never edited.
                    path.unlink(missing_ok=True)
                    writer = event_writer if part == EVENTS else _table_writer
                    writers[part] = stack.enter_context(writer(path, table.schema))
                writers[part].write_table(table, row_group_size=max(len(table), 1))
            width, height = clip.sensor
            sized = replace(row, width=width, height=height, duration_us=clip.duration_us, n_events=len(clip))
            rows.append(replace(sized, file=f"{EVENTS}/{name}.parquet", row_group=row_group))
    return rows


def _parts(clip: Clip, clip_id: int) -> dict[str, pa.Table]:
    if not all(map(_is_table_name, clip.tables)):
        raise ValueError(f"A table needs a plain name of its own, unlike one of {list(clip.tables)}.")
    further = [(name, pa.from_numpy_dtype(column.dtype)) for name, column in clip.columns.items()]
    names = {TABLES_KEY: ",".join(clip.tables)} if clip.tables else None
    schema = pa.schema([*SHARD_SCHEMA, *further], names)
    parts = {EVENTS: pa.table([np.full(len(clip), clip_id), *clip.event_columns.values()], schema=schema)}
    for name, table in clip.tables.items():
        parts[name] = pa.table({"clip_id": np.full(len(next(iter(table.values()))), clip_id), **table})
    return parts


def shard_files(folder: Path, file: str) -> list[str]:
    """A file of events, and then the files of its tables, by their paths within the dataset."""
    return [file, *_table_files(file, _footer(folder / file)).values()]


def read_clip(folder: Path, row: Row) -> Clip:
    """The clip that a row of the manifest describes. No file stays open, so forked workers share none."""
    footer = _footer(folder / row.file)
    events = _row_group(folder / row.file, footer, row)
    if list(events.schema)[:4] != list(EVENT_SCHEMA) or len(events) != row.n_events:
        raise pa.ArrowInvalid(f"it does not hold the {row.n_events} events of clip {row.clip_id}")
    columns = _arrays(events)
    t, x, y, p = map(columns.pop, "txyp")
    tables = {
        name: _arrays(_row_group(folder / file, _footer(folder / file), row))
        for name, file in _table_files(row.file, footer).items()
    }
    return Clip(t, x, y, p, row.sensor, row.duration_us, columns, tables)


def _table_files(file: str, footer: pq.FileMetaData) -> dict[str, str]:
    names = (footer.metadata or {}).get(TABLES_KEY, b"").decode().split(",")
    # A dataset comes from anyone, so a name must not lead out of it.
    return {name: f"{name}/{Path(file).name}" for name in names if _is_table_name(name)}


def _is_table_name(name: str) -> bool:
    return name.isidentifier() and name != EVENTS


def _row_group(path: Path, footer: pq.FileMetaData, row: Row) -> pa.Table:
    names = [name for name in footer.schema.names if name != "clip_id"]
    with pq.ParquetFile(path, metadata=footer, page_checksum_verification=True) as file:
        return file.read_row_group(row.row_group, columns=names, use_threads=False)


def _arrays(table: pa.Table) -> dict[str, NDArray]:
    return {
        name: column.to_numpy().astype(str) if column.type == pa.string() else column.to_numpy()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def _footer(path: Path) -> pq.FileMetaData:
    """Parsing a shard's footer can cost more than reading a clip."""
    status = path.stat()
    return _parsed_footer(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=128)
def _parsed_footer(path: Path, _version: object) -> pq.FileMetaData:
    """`_version` tells a rewritten file apart."""
    return pq.read_metadata(path)
