"""From the journal to datasets: the accepted clips, and samples of what was refused or cleaned away."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.files import link
from evsynth.formats.dataset import MANIFEST_SCHEMA, REJECTED, write_dataset, write_manifest
from evsynth.formats.rows import Row
from evsynth.formats.shards import shard_files, write_shard
from evsynth.holdout import is_set_aside
from evsynth.synthesis.journal import Journal

REJECTED_SCHEMA = pa.schema(
    [
        ("candidate", pa.int64()),
        *map(MANIFEST_SCHEMA.field, ["label", "class_name", "prompt", "seed", "n_events"]),
        ("reason", pa.string()),
        ("predicted_class", pa.string()),
        ("confidence", pa.float64()),
        ("copy_distance", pa.float64()),
    ]
)


@dataclass(frozen=True)
class DatasetWriter:
    """Each method takes a folder to fill, and the rows of all candidates."""

    journal: Journal
    classes: Sequence[str]
    provenance: dict[str, Any]

    def accepted(self, folder: Path, rows: Sequence[Row], validation_share: float) -> None:
        """Link the journal's shards. Only one that runs past its class's last clip is written anew."""
        accepted = [self._published(row, validation_share) for row in rows if not row.reason]
        for shard, group in groupby(accepted, key=lambda row: row.file):
            wanted = list(group)
            if len(wanted) == pq.read_metadata(self.journal.folder / shard).num_row_groups:
                for file in shard_files(self.journal.folder, shard):
                    link(self.journal.folder / file, folder / file)
            else:
                write_shard(folder, Path(shard).stem, ((self.journal.clip(row), row) for row in wanted))
        _write_rejected(folder, rows)
        write_manifest(folder, accepted, self.classes, self.provenance)

    def rejects(self, folder: Path, rows: Sequence[Row]) -> None:
        """The refused clips that were kept as samples, with the list of all that were refused."""
        _write_rejected(folder, rows)
        self._samples(folder, [row for row in rows if row.reason])

    def uncleaned(self, folder: Path, rows: Sequence[Row]) -> None:
        """A few accepted clips as they were before cleaning, under their own ids."""
        self._samples(folder, [row for row in rows if not row.reason])

    def _published(self, row: Row, validation_share: float) -> Row:
        """With its split, and without what its label and the provenance say already."""
        aside = is_set_aside(row.clip_id // len(self.classes), validation_share)
        return replace(row, split="validation" if aside else "train", predicted_class=None, deformation=None)

    def _samples(self, folder: Path, rows: Sequence[Row]) -> None:
        clips = (
            (clip, Row.from_cells({name: row.cell(name) for name in ["clip_id", *REJECTED_SCHEMA.names]}))
            for row in rows
            if (clip := self.journal.sample(row)) is not None
        )
        write_dataset(folder, clips, self.classes, self.provenance)


def _write_rejected(folder: Path, rows: Sequence[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist([row.cells() for row in rows if row.reason], REJECTED_SCHEMA)
    pq.write_table(table, folder / REJECTED, compression="zstd")
