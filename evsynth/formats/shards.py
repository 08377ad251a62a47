"""The events of a dataset: Parquet files with a row group a clip."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.events.clip import Clip, Sensor

EVENT_SCHEMA = pa.schema([("t", pa.int64()), ("x", pa.int16()), ("y", pa.int16()), ("p", pa.int8())])
SHARD_SCHEMA = EVENT_SCHEMA.insert(0, pa.field("clip_id", pa.int64()))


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


def write_shard(path: Path, clips: Iterable[tuple[int, Clip]]) -> list[dict[str, Any]]:
    """Write (clip_id, clip) pairs to `events/<name>`, and return what the manifest must say of each."""
    rows: list[dict[str, Any]] = []
    path.parent.mkdir(parents=True, exist_ok=True)
    with event_writer(path, SHARD_SCHEMA) as writer:
        for row_group, (clip_id, clip) in enumerate(clips):
            columns = [np.full(len(clip), clip_id), clip.t, clip.x, clip.y, clip.p]
            writer.write_table(pa.table(columns, schema=SHARD_SCHEMA), row_group_size=max(len(clip), 1))
            rows.append(
                {
                    "clip_id": clip_id,
                    "width": clip.sensor.width,
                    "height": clip.sensor.height,
                    "duration_us": clip.duration_us,
                    "n_events": len(clip),
                    "file": f"events/{path.name}",
                    "row_group": row_group,
                }
            )
    return rows


def read_clip(path: Path, row: dict[str, Any]) -> Clip:
    """The clip that a row of the manifest describes. No file stays open, so forked workers share none."""
    status = path.stat()
    footer = _footer(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))
    with pq.ParquetFile(path, metadata=footer, page_checksum_verification=True) as shard:
        table = shard.read_row_group(row["row_group"], columns=EVENT_SCHEMA.names, use_threads=False)
    if not table.schema.equals(EVENT_SCHEMA) or len(table) != row["n_events"]:
        raise pa.ArrowInvalid(f"it does not hold the {row['n_events']} events of clip {row['clip_id']}")
    t, x, y, p = (column.to_numpy() for column in table.columns)
    return Clip(t, x, y, p, Sensor(row["width"], row["height"]), row["duration_us"])


@lru_cache(maxsize=128)
def _footer(path: Path, version: tuple[int, ...]) -> pq.FileMetaData:
    """Parsing a shard's footer can cost more than reading a clip. `version` tells a rewritten file apart."""
    return pq.read_metadata(path)
