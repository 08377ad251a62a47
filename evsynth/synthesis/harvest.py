"""From the journal to datasets: the accepted clips, and samples of what was refused or cleaned away."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.files import link
from evsynth.formats.dataset import REJECTED, Row, write_dataset, write_manifest
from evsynth.formats.shards import write_shard
from evsynth.shares import is_set_aside
from evsynth.synthesis.journal import Journal

REJECTED_SCHEMA = pa.schema(
    [
        ("candidate", pa.int64()),
        ("label", pa.int64()),
        ("class_name", pa.string()),
        ("prompt", pa.string()),
        ("seed", pa.int64()),
        ("n_events", pa.int64()),
        ("reason", pa.string()),
        ("predicted_class", pa.string()),
        ("confidence", pa.float64()),
        ("copy_distance", pa.float64()),
    ]
)


def write_accepted(
    folder: Path,
    rows: Sequence[Row],
    journal: Journal,
    classes: Sequence[str],
    validation_share: float,
    provenance: dict[str, Any],
) -> None:
    """Link the journal's shards. Only one that runs past its class's last clip is written anew."""
    accepted: list[Row] = [
        {key: value for key, value in row.items() if key not in ("reason", "predicted_class", "sample")}
        | {
            "split": "validation"
            if is_set_aside(row["clip_id"] // len(classes), validation_share)
            else "train"
        }
        for row in rows
        if row["reason"] is None
    ]
    for name, group in groupby(accepted, key=lambda row: row["file"]):
        wanted = list(group)
        if len(wanted) == pq.read_metadata(journal.folder / name).num_row_groups:
            link(journal.folder / name, folder / name)
        else:
            write_shard(folder / name, ((row["clip_id"], journal.clip(row)) for row in wanted))
    _write_rejected(folder, rows)
    write_manifest(folder, accepted, classes, provenance)


def write_rejects(
    folder: Path, rows: Sequence[Row], journal: Journal, classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    """A dataset of the refused clips that were kept as samples, with the list of all that were refused."""
    _write_rejected(folder, rows)
    _write_samples(folder, [row for row in rows if row["reason"]], journal, classes, provenance)


def write_uncleaned(
    folder: Path, rows: Sequence[Row], journal: Journal, classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    """A dataset of a few accepted clips as they were before cleaning, under their own ids."""
    _write_samples(folder, [row for row in rows if not row["reason"]], journal, classes, provenance)


def _write_samples(
    folder: Path, rows: Sequence[Row], journal: Journal, classes: Sequence[str], provenance: dict[str, Any]
) -> None:
    kept = ["clip_id", *REJECTED_SCHEMA.names]
    clips = (
        (journal.clip(row["sample"]), {key: row[key] for key in kept if key in row} | {"split": "train"})
        for row in rows
        if "sample" in row
    )
    write_dataset(folder, clips, classes, provenance)


def _write_rejected(folder: Path, rows: Sequence[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist([row for row in rows if row["reason"]], REJECTED_SCHEMA)
    pq.write_table(table, folder / REJECTED, compression="zstd")
