"""Filling every class with clips that pass the gate.

A class accepts candidates in order and judges each against earlier ones alone. Its k-th accepted clip takes
the id k · classes + label. So the wanted number only sets where each class stops, and a dataset can grow.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.formats.dataset import Row
from evsynth.quality.gate import Duplicates
from evsynth.settings.schema import Compute, GateSettings
from evsynth.synthesis.block import Block, BlockMaker, Candidate
from evsynth.synthesis.executor import workers
from evsynth.synthesis.journal import Entry, Journal

# Accepted clips that a class is credited with, so that a poor start by chance does not end a build.
GRACE = 8

CURES = {
    "empty": "train longer (autoencoder.steps), set cleaning.method to none, or lower gate.min_rate",
    "saturated": "train longer (autoencoder.steps), or raise gate.max_rate",
    "copy": "add recordings of the class, raise the augmentation, or lower diffusion.steps",
    "wrong class": "train longer (diffusion.steps, classifier.steps), or raise sampling.guidance",
    "unsure": "train longer (classifier.steps, diffusion.steps), or add recordings of the class",
    "duplicate": "lower sampling.guidance, or add recordings of the class",
}


class LowYield(UserError):
    """A class cannot be filled. `rows` are the candidates of all classes so far."""

    def __init__(self, message: str, rows: list[Row]) -> None:
        super().__init__(message)
        self.rows = rows


class Tally:
    """One class's candidates so far."""

    def __init__(self, label: int, n_classes: int, wanted: int, settings: GateSettings) -> None:
        self.label, self.n_classes, self.wanted, self.settings = label, n_classes, wanted, settings
        self.duplicates = Duplicates(settings.duplicate_margin)
        self.rows: list[Row] = []
        self.blocks = self.accepted = 0

    @property
    def missing(self) -> int:
        return self.wanted - self.accepted

    @property
    def next_block(self) -> Block:
        return Block(self.label, self.blocks)

    @property
    def next_id(self) -> int:
        return len(self.duplicates) * self.n_classes + self.label

    def settle(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        """Refuse the duplicates in the next block, and number the clips that are left."""
        for candidate in candidates:
            if candidate.row["reason"] is None and self.duplicates.holds(candidate.sketch):
                candidate.row["reason"] = "duplicate"
            if candidate.row["reason"] is None:
                candidate.row["clip_id"] = self.next_id
                self.duplicates.add(candidate.sketch)
        return candidates

    def recall(self, entry: Entry) -> bool:
        """Do for a block from the journal what `settle` did when it was new, if its ids still follow on.
        They may not, after an earlier block was made again on another kind of device."""
        if next((row["clip_id"] for row in entry.rows if "clip_id" in row), self.next_id) != self.next_id:
            return False
        for sketch in entry.sketches:
            self.duplicates.add(sketch)
        return True

    def count(self, entry: Entry) -> int:
        """Take the next block's candidates until the class is full, and return how many were accepted."""
        self.blocks, before = self.blocks + 1, self.accepted
        for row in entry.rows:
            if self.missing:
                self.rows.append(row)
                self.accepted += row["reason"] is None
        return self.accepted - before

    def complaint(self) -> str | None:
        if not self.missing or self.accepted + GRACE >= self.settings.min_yield * len(self.rows):
            return None
        reasons = Counter(row["reason"] for row in self.rows if row["reason"]).most_common()
        refused = ", ".join(f"{count} {reason}" for reason, count in reasons)
        return (
            f"Class {self.rows[0]['class_name']!r} cannot be filled: {self.accepted} of {len(self.rows)} "
            f"candidates passed the gate, a yield of {self.accepted / len(self.rows):.0%} where "
            f"gate.min_yield asks for {self.settings.min_yield:.0%}. Refused: {refused}. "
            f"In params.yaml, {CURES[reasons[0][0]]}."
        )


def fill(maker: BlockMaker, clips_per_class: int, journal: Journal, compute: Compute) -> list[Row]:
    """Every candidate, accepted or refused, up to the one that fills its class."""
    n_classes = len(maker.wordings)
    tallies = [Tally(label, n_classes, clips_per_class, maker.gate.settings) for label in range(n_classes)]

    def count(tally: Tally, entry: Entry) -> int:
        new = tally.count(entry)
        if complaint := tally.complaint():
            raise LowYield(complaint, [row for tally in tallies for row in tally.rows])
        return new

    kept = 0
    for tally in tallies:
        while tally.missing and (entry := journal.load(tally.next_block)) and tally.recall(entry):
            kept += count(tally, entry)
    if kept:
        say(f"Resuming from {kept} clips of an earlier run")
    if kept < (total := n_classes * clips_per_class):
        with workers(maker, compute) as pool, progress("synthesis", total, "clip", kept) as bar:
            while any(tally.missing for tally in tallies):
                for candidates in pool.map(_needed(tallies, maker.sampler.block_size)):
                    tally = tallies[candidates[0].row["label"]]
                    bar.update(count(tally, journal.save(tally.next_block, tally.settle(candidates))))
    return [row for tally in tallies for row in tally.rows]


def _needed(tallies: Sequence[Tally], size: int) -> Iterator[Block]:
    """The blocks that are needed even if all that are under way pass whole, going by the tallies as they are
    when each is asked for. Classes advance together, so that a hopeless one shows early."""
    ordered = [tally.blocks for tally in tallies]
    while short := [t.label for t in tallies if t.missing > (ordered[t.label] - t.blocks) * size]:
        for label in short:
            yield Block(label, ordered[label])
            ordered[label] += 1
