"""Dataset format 1: a manifest with a row a clip, beside the shards that hold the events."""

import json
import shutil
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from importlib.metadata import version
from itertools import count, islice
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.errors import UserError
from evsynth.events.clip import MAX_SIDE, Clip, Sensor
from evsynth.files import sha256
from evsynth.formats.rows import UNNUMBERED, Labelled, Row
from evsynth.formats.shards import read_clip, shard_files, write_shard

FORMAT = 1
MANIFEST = "manifest.parquet"
REJECTED = "rejected.parquet"
METADATA_KEY = b"evsynth"
SHARD_CLIPS = 256
SPLITS = ("train", "validation", "test", "pretrain")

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
            self.rows = list(map(Row.from_cells, self.manifest.to_pylist()))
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

    @property
    def sensor(self) -> Sensor:
        """That of the first clip. A workspace's clips all have the same."""
        return self.rows[0].sensor

    def split(self, *names: str) -> list[Row]:
        return [row for row in self.rows if row.split in names]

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

    def cells(self, row: Row) -> dict[str, Any]:
        """A row as the manifest has it, with a value or None for each of its columns."""
        cells = {name: row.cell(name) for name in self.manifest.schema.names}
        return cells | {"class_name": row.class_name or None}

    def path(self, name: str) -> Path:
        """Where a file that the manifest names lies. A dataset comes from anyone, so it must lie inside."""
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise UserError(f"{self.folder / MANIFEST} names {name!r}, which lies outside the dataset.")
        return self.folder / name

    def clip(self, row: Row) -> Clip:
        path = self.path(row.file)
        try:
            return read_clip(self.folder, row)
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
    """Describe the shards in `folder`."""
    rows = sorted(rows, key=lambda row: row.clip_id)
    cells = [row.cells() | {"class_name": None if row.label is None else classes[row.label]} for row in rows]
    table = pa.Table.from_pylist(cells, schema=MANIFEST_SCHEMA)
    for name in dict.fromkeys(key for own in cells for key in own if key not in MANIFEST_SCHEMA.names):
        column = pa.array([own.get(name) for own in cells])
        table = table.append_column(name, column.cast(pa.string()) if column.type == pa.null() else column)
    files = {name for shard in {row.file for row in rows} for name in shard_files(folder, shard)}
    files |= {REJECTED} if (folder / REJECTED).exists() else set()
    metadata = {
        "format": FORMAT,
        "classes": list(classes),
        "sha256": {name: sha256(folder / name) for name in sorted(files)},
        "provenance": {"evsynth": version("evsynth")} | provenance,
    }
    table = table.replace_schema_metadata({METADATA_KEY: json.dumps(metadata)})
    pq.write_table(table, folder / MANIFEST, compression="zstd", write_page_checksum=True)


def write_dataset(
    folder: Path, clips: Iterable[Labelled], classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    """Stream clips into a new dataset, holding one at a time. A clip without an id takes its position."""
    numbered = (
        (clip, replace(row, clip_id=at) if row.clip_id == UNNUMBERED else row)
        for at, (clip, row) in enumerate(clips)
    )
    folder.mkdir(parents=True, exist_ok=True)
    rows: list[Row] = []
    for number in count():
        if not (stored := write_shard(folder, f"{number:05d}", islice(numbered, SHARD_CLIPS))):
            break
        rows += stored
    write_manifest(folder, rows, classes, provenance)


def copy_dataset(dataset: Dataset, folder: Path, provenance: dict[str, Any]) -> None:
    """Copies and no links, since a write to a link would reach the original."""
    for name in dataset.hashes:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(dataset.path(name), folder / name)
    write_manifest(folder, dataset.rows, dataset.classes, provenance)
