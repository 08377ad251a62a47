"""Dataset format 1: a manifest with a row a clip, beside the shards that hold the events."""

import json
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.errors import UserError
from evsynth.events.clip import MAX_SIDE, Clip
from evsynth.files import sha256
from evsynth.formats.shards import read_clip, write_shard

FORMAT = 1
MANIFEST = "manifest.parquet"
REJECTED = "rejected.parquet"
METADATA_KEY = b"evsynth"
SHARD_CLIPS = 256

MANIFEST_SCHEMA = pa.schema(
    [
        ("clip_id", pa.int64()),
        ("label", pa.int64()),
        ("class_name", pa.string()),
        ("prompt", pa.string()),
        ("seed", pa.int64()),
        ("width", pa.int32()),
        ("height", pa.int32()),
        ("duration_us", pa.int64()),
        ("n_events", pa.int64()),
        ("split", pa.string()),
        ("group", pa.string()),
        ("file", pa.string()),
        ("row_group", pa.int32()),
    ]
)
NULLABLE = {"label", "class_name", "prompt", "seed", "group"}
RANGES = {
    "width": (1, MAX_SIDE),
    "height": (1, MAX_SIDE),
    "duration_us": (0, 2**62),
    "n_events": (0, 2**62),
    "row_group": (0, 2**31 - 1),
}

# What Arrow raises on a missing or damaged Parquet file.
UNREADABLE = (pa.ArrowException, OSError, UnicodeError)

Row = dict[str, Any]


class Dataset:
    """A dataset on disk. `rows` is its manifest, in order of `clip_id`; events are read on demand."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        path = self.folder / MANIFEST
        if not path.is_file():
            raise UserError(f"{self.folder} is no dataset: it has no {MANIFEST}. Name a dataset's folder.")
        try:
            self.manifest = pq.ParquetFile(path, page_checksum_verification=True).read()
            metadata = json.loads((self.manifest.schema.metadata or {})[METADATA_KEY])
            if metadata["format"] > FORMAT:
                raise UserError(
                    f"{path} has dataset format {metadata['format']}, and this evsynth reads up to "
                    f"format {FORMAT}. Upgrade evsynth."
                )
            self.classes: list[str] = metadata["classes"]
            self.hashes: dict[str, str] = metadata["sha256"]
            self.provenance: dict[str, Any] = metadata["provenance"]
            self.rows: list[Row] = self.manifest.to_pylist()
        except (*UNREADABLE, KeyError, TypeError, json.JSONDecodeError) as error:
            raise UserError(f"{path} is damaged or not evsynth's ({error!r}). Get it again.") from error
        named = isinstance(self.classes, list) and all(isinstance(name, str) for name in self.classes)
        if not (named and isinstance(self.hashes, dict) and isinstance(self.provenance, dict)):
            raise UserError(f"{path}: its metadata is damaged. Get the dataset again.")
        for field in MANIFEST_SCHEMA:
            if fault := _column_fault(self.manifest, field, len(self.classes)):
                raise UserError(f"{path}: the column {field.name} {fault}. Get the dataset again.")

    def __len__(self) -> int:
        return len(self.rows)

    def split(self, *names: str) -> list[Row]:
        return [row for row in self.rows if row["split"] in names]

    def first(self, count: int) -> Self:
        """The same dataset, with only so many clips."""
        part = self.with_rows(self.rows[:count])
        part.manifest = self.manifest.slice(0, count)
        return part

    def with_rows(self, rows: list[Row]) -> Self:
        """The same clips under other rows, as for another split."""
        other = copy(self)
        other.rows = rows
        return other

    def path(self, name: str) -> Path:
        """Where a file that the manifest names lies. A dataset comes from anyone, so it must lie inside."""
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{self.folder / MANIFEST} names {name!r}, which lies outside the dataset.")
        return self.folder / name

    def clip(self, row: Row) -> Clip:
        path = self.path(row["file"])
        try:
            return read_clip(path, row)
        except UNREADABLE as error:
            raise UserError(f"{path} is missing or damaged ({error}). Get the dataset again.") from error


def _column_fault(manifest: pa.Table, field: pa.Field, classes: int) -> str | None:
    """Any width of integer or string will do, since other tools choose their own when they save a table."""
    if manifest.column_names.count(field.name) != 1:
        return "is missing"
    column = manifest[field.name]
    if column.null_count and field.name not in NULLABLE:
        return "has empty cells"
    is_text = column.type in (pa.string(), pa.large_string())
    fits = is_text if field.type == pa.string() else pa.types.is_integer(column.type)
    if not fits and column.null_count < len(column):
        return f"holds {column.type}, not {field.type}"
    if field.name in (*RANGES, "label"):
        low, high = RANGES.get(field.name, (0, classes - 1))
        for value in column.unique().to_pylist():
            if value is not None and not low <= value <= high:
                return f"holds {value}, outside {low} to {high}"
    return None


def write_manifest(
    folder: Path, rows: Iterable[Row], classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    """Describe the shards in `folder`. Keys of `rows` beyond the schema's become further columns."""
    rows = sorted(rows, key=lambda row: row["clip_id"])
    named = [row | {"class_name": None if row["label"] is None else classes[row["label"]]} for row in rows]
    table = pa.Table.from_pylist(named, schema=MANIFEST_SCHEMA)
    for name in dict.fromkeys(key for row in rows for key in row if key not in MANIFEST_SCHEMA.names):
        column = pa.array([row.get(name) for row in rows])
        table = table.append_column(name, column.cast(pa.string()) if column.type == pa.null() else column)
    files = {row["file"] for row in rows} | ({REJECTED} if (folder / REJECTED).exists() else set())
    metadata = {
        "format": FORMAT,
        "classes": list(classes),
        "sha256": {name: sha256(folder / name) for name in sorted(files)},
        "provenance": {"evsynth": version("evsynth")} | provenance,
    }
    table = table.replace_schema_metadata({METADATA_KEY: json.dumps(metadata)})
    pq.write_table(table, folder / MANIFEST, compression="zstd", write_page_checksum=True)


def write_dataset(
    folder: Path, clips: Iterable[tuple[Clip, Row]], classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    """Stream clips into a new dataset, holding one at a time.

    A clip comes with its `label` and `split` at least. Without a `clip_id` it takes its position.
    """
    described: list[Row] = []
    stored: list[Row] = []
    pending = iter(clips)

    def shard(item: tuple[Clip, Row] | None) -> Iterator[tuple[int, Clip]]:
        while item is not None:
            clip, row = item
            described.append(row)
            yield row.get("clip_id", len(described) - 1), clip
            item = next(pending, None) if len(described) % SHARD_CLIPS else None

    folder.mkdir(parents=True, exist_ok=True)
    for number, first in zip(count(), pending):
        stored += write_shard(folder / "events" / f"{number:05d}.parquet", shard(first))
    write_manifest(folder, (a | b for a, b in zip(described, stored, strict=True)), classes, provenance)
