"""Finished blocks on disk, from which a killed build resumes and a dataset grows."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from evsynth.events.clip import Clip
from evsynth.files import new_file, sha256
from evsynth.formats.dataset import Row
from evsynth.formats.shards import read_clip, write_shard
from evsynth.quality.sketches import Sketch
from evsynth.synthesis.block import Block, Candidate

SAMPLED_BLOCKS = 3


class Entry(NamedTuple):
    rows: list[Row]
    """Every candidate. An accepted one's row says where its events lie. A row's `sample` says where to find
    a refused clip, or an accepted one as it was before cleaning."""
    sketches: list[Sketch]
    """Those of the accepted candidates."""


class Journal:
    """A block's record is written after its shards and holds their hashes, so a torn block is absent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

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
        return Entry(record["rows"], list(sketches))

    def save(self, block: Block, candidates: Sequence[Candidate]) -> Entry:
        """Keep judged candidates. The accepted ones come with their `clip_id`."""
        accepted = [c for c in candidates if c.row["reason"] is None]
        for c, stored in zip(
            accepted, self._shard(block, "", [(c.row["clip_id"], c.clip) for c in accepted]), strict=True
        ):
            c.row.update(stored)
        samples = [(c, c.uncleaned) for c in accepted if c.uncleaned is not None][:1]
        if block.number < SAMPLED_BLOCKS:
            # A copy is all but a real recording, so it never reaches the disk.
            samples += [(c, c.clip) for c in candidates if c.row["reason"] and c.row["copy_distance"] >= 1]
        for (c, _), stored in zip(
            samples, self._shard(block, "-samples", list(enumerate(clip for _, clip in samples))), strict=True
        ):
            c.row["sample"] = stored

        entry = Entry([c.row for c in candidates], [c.sketch for c in accepted])
        names = {c.row["file"] for c in accepted} | {c.row["sample"]["file"] for c, _ in samples}
        record = {
            "rows": entry.rows,
            "noises": [sketch.noise for sketch in entry.sketches],
            "sha256": {name: sha256(self.folder / name) for name in names},
        }
        vectors = torch.stack([sketch.vector for sketch in entry.sketches]) if accepted else torch.empty(0)
        with new_file(self._record(block)) as partial:
            partial.write_bytes(save({"vectors": vectors}, {"record": json.dumps(record)}))
        return entry

    def clip(self, stored: Row) -> Clip:
        return read_clip(self.folder / stored["file"], stored)

    def _record(self, block: Block) -> Path:
        return self.folder / f"{block.name}.safetensors"

    def _shard(self, block: Block, suffix: str, clips: list[tuple[int, Clip]]) -> list[Row]:
        if not clips:
            return []
        # An earlier file of this name may be linked into a dataset, so it is replaced and never edited.
        with new_file(self.folder / "events" / f"{block.name}{suffix}.parquet") as partial:
            return write_shard(partial, clips)
