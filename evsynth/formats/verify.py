"""Check a dataset against its own manifest: schema, hashes, counts, order and bounds."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.files import sha256
from evsynth.formats.dataset import MANIFEST, METADATA_KEY, SPLITS, UNREADABLE, Dataset
from evsynth.formats.rows import Row
from evsynth.formats.shards import SHARD_SCHEMA, shard_files


def faults(dataset: Dataset) -> Iterator[str]:
    """Every fault, as a line that begins with the file's name within the dataset."""
    yield from (f"{MANIFEST}: {fault}" for fault in _manifest_faults(dataset))
    listed: dict[str, list[Row]] = defaultdict(list)
    for row in dataset.rows:
        listed[row.file].append(row)
    for name in sorted(listed.keys() | dataset.hashes.keys()):
        path = dataset.path(name)
        if not path.is_file():
            yield f"{name}: missing"
        elif name not in dataset.hashes:
            yield f"{MANIFEST}: has no hash for {name}"
        elif sha256(path) != dataset.hashes[name]:
            yield f"{name}: changed or damaged: its SHA-256 is not the one in the manifest"
        elif name.startswith("events/") or name in listed:
            try:
                yield from _shard_faults(dataset, name, listed[name])
            except UNREADABLE as error:
                yield f"{name}: unreadable ({error})"
    # Whoever reads the folder as one table gets these too. Arrow skips names that begin with . or _.
    for path in sorted((dataset.folder / "events").rglob("[!._]*")):
        name = path.relative_to(dataset.folder).as_posix()
        if path.is_file() and name not in listed and name not in dataset.hashes:
            yield f"{name}: not listed in {MANIFEST}"


def _manifest_faults(dataset: Dataset) -> Iterator[str]:
    # No hash covers the manifest. Its pages have checksums, and Arrow stores its metadata twice.
    second_copy = pq.read_schema(dataset.folder / MANIFEST).metadata or {}
    if second_copy.get(METADATA_KEY) != dataset.manifest.schema.metadata[METADATA_KEY]:
        yield "its metadata is damaged"
    for before, row in pairwise(dataset.rows):
        if row.clip_id <= before.clip_id:
            yield f"clip {row.clip_id} follows clip {before.clip_id}: ids must rise"
    names = {None: ""} | dict(enumerate(dataset.classes))
    generated = dataset.provenance.get("kind") in ("built", "generated")
    splits = SPLITS[:2] if generated else SPLITS
    for row in dataset.rows:
        clip = f"clip {row.clip_id}"
        if names[row.label] != row.class_name:
            yield f"{clip} has label {row.label}, which is not the class {row.class_name or None!r}"
        if row.split not in splits:
            yield f"{clip} is in the split {row.split!r}, not one of {', '.join(splits)}"


def _shard_faults(dataset: Dataset, name: str, rows: list[Row]) -> Iterator[str]:
    disagrees = f"{MANIFEST}: disagrees with {name}:"
    with pq.ParquetFile(dataset.path(name)) as shard:
        if list(shard.schema_arrow)[: len(SHARD_SCHEMA)] != list(SHARD_SCHEMA):
            columns = ", ".join(f"{field.name} ({field.type})" for field in shard.schema_arrow)
            yield f"{name}: has the columns {columns}, which are not the format's"
            return
        if sorted(row.row_group for row in rows) != list(range(shard.num_row_groups)):
            yield f"{disagrees} its {len(rows)} rows do not name the {shard.num_row_groups} clips there"
            return
        for row in rows:
            table = shard.read_row_group(row.row_group, use_threads=False)
            clip = f"clip {row.clip_id}"
            if len(table) != row.n_events:
                yield f"{disagrees} {clip} has {len(table)} events, not {row.n_events}"
            elif any(table[column].null_count for column in SHARD_SCHEMA.names):
                yield f"{name}: {clip} has empty cells"
            elif len(table):
                yield from (f"{name}: {clip} {fault}" for fault in _event_faults(table, row))
    for table_file in shard_files(dataset.folder, name)[1:]:
        if table_file not in dataset.hashes:
            yield f"{MANIFEST}: has no hash for {table_file}"


def _event_faults(table: pa.Table, row: Row) -> Iterator[str]:
    if (table["clip_id"].to_numpy() != row.clip_id).any():
        yield f"is not in row group {row.row_group}, where {MANIFEST} puts it"
        return
    if (np.diff(table["t"].to_numpy()) < 0).any():
        yield "is not in order of time"
    for name, end in (("t", row.duration_us), ("x", row.width), ("y", row.height), ("p", 2)):
        values = table[name].to_numpy()
        low, high = int(values.min()), int(values.max())
        if low < 0 or high >= end:
            yield f"has {name} from {low} to {high}, and {MANIFEST} allows 0 to {end - 1}"
