"""Finished blocks on disk, from which a killed build resumes and a dataset grows."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from evsynth.events.clip import Clip
from evsynth.files import new_file, sha256
from evsynth.formats.rows import Labelled, Row
from evsynth.formats.shards import read_clip, shard_files, write_shard
from evsynth.quality.sketches import Sketch
from evsynth.synthesis.block import Block, Judged

SAMPLED_BLOCKS = 3


class Entry(NamedTuple):
    rows: list[Row]
    """Every candidate. An accepted one's row says where its events lie."""
    sketches: list[Sketch]
    """Those of the accepted candidates."""


class Journal:
    """A block's record is written after its shards and holds their hashes, so a torn block is absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._samples: dict[tuple[int | None, int | None], Row | None] = {}

    def load(self, block: Block) -> Entry | None:
        try:
            with safe_open(self._record(block), "pt") as file:
                record = json.loads(file.metadata()["record"])
                sketches = map(Sketch, file.get_tensor("vectors"), record["noises"])
        except (FileNotFoundError, SafetensorError):
            return None
        for name, digest in record["sha256"].items():
            if not (self.folder / name).exists() or sha256(self.folder / name) != digest:
                return None
        samples = [cells.pop("sample", None) for cells in record["rows"]]
        rows = list(map(Row.from_cells, record["rows"]))
        self._note(rows, [cells and Row.from_cells(cells) for cells in samples])
        return Entry(rows, list(sketches))

    def save(self, block: Block, candidates: Sequence[Judged]) -> Entry:
        """Keep judged candidates. The accepted ones come with their `clip_id`."""
        accepted = {at: one for at, one in enumerate(candidates) if not one.row.reason}
        stored = self._shard(block.name, {at: (one.clip, one.row) for at, one in accepted.items()})
        shown = [(at, one.uncleaned) for at, one in accepted.items() if one.uncleaned is not None][:1]
        if block.number < SAMPLED_BLOCKS:
            # A copy is all but a real recording, so it never reaches the disk.
            shown += [
                (at, one.clip) for at, one in enumerate(candidates) if one.row.reason and not one.row.is_copy
            ]
        samples = self._shard(f"{block.name}-samples", {at: (clip, Row(clip_id=at)) for at, clip in shown})

        rows = [stored.get(at, one.row) for at, one in enumerate(candidates)]
        self._note(rows, map(samples.get, range(len(rows))))
        entry = Entry(rows, [one.sketch for one in accepted.values()])
        self._write_record(block, entry, {row.file for row in (*stored.values(), *samples.values())})
        return entry

    def clip(self, stored: Row) -> Clip:
        return read_clip(self.folder, stored)

    def sample(self, row: Row) -> Clip | None:
        """For a few candidates: a refused clip, or an accepted one as it was before cleaning."""
        stored = self._samples.get((row.label, row.candidate))
        return self.clip(stored) if stored else None

    def _note(self, rows: Sequence[Row], samples: Iterable[Row | None]) -> None:
        self._samples |= {(row.label, row.candidate): one for row, one in zip(rows, samples, strict=True)}

    def _record(self, block: Block) -> Path:
        return self.folder / f"{block.name}.safetensors"

    def _shard(self, name: str, clips: Mapping[int, Labelled]) -> dict[int, Row]:
        return dict(zip(clips, write_shard(self.folder, name, clips.values()), strict=True))

    def _write_record(self, block: Block, entry: Entry, shards: set[str]) -> None:
        files = [file for shard in shards for file in shard_files(self.folder, shard)]
        samples = [self._samples[row.label, row.candidate] for row in entry.rows]
        record = {
            "rows": [
                row.cells() | {"sample": one and one.cells()}
                for row, one in zip(entry.rows, samples, strict=True)
            ],
            "noises": [sketch.noise for sketch in entry.sketches],
            "sha256": {file: sha256(self.folder / file) for file in files},
        }
        vectors = (
            torch.stack([sketch.vector for sketch in entry.sketches]) if entry.sketches else torch.empty(0)
        )
        with new_file(self._record(block)) as partial:
            partial.write_bytes(save({"vectors": vectors}, {"record": json.dumps(record)}))
