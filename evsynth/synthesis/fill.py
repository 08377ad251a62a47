"""Filling every class with clips that pass the gate.

A class accepts candidates in order and judges each against earlier ones alone. Its k-th accepted clip takes
the id k · classes + label. So the wanted number only sets where each class stops, and a dataset can grow.
"""

from collections import Counter
from collections.abc import Sequence

from evsynth.console import progress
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
    "duplicate": "lower sampling.guidance, or add recordings of the class",
}


class LowYield(UserError):
    """A class cannot be filled. `rows` are the candidates of all classes so far."""

    def __init__(self, message: str, rows: list[Row]) -> None:
        super().__init__(message)
        self.rows = rows


class Tally:
    """One class's candidates so far."""

    def __init__(self, n_classes: int, wanted: int, settings: GateSettings) -> None:
        self.n_classes, self.wanted, self.settings = n_classes, wanted, settings
        self.duplicates = Duplicates(settings.duplicate_margin)
        self.rows: list[Row] = []
        self.blocks = self.accepted = 0

    @property
    def missing(self) -> int:
        return self.wanted - self.accepted

    def settle(self, candidates: Sequence[Candidate]) -> Sequence[Candidate]:
        """Refuse the duplicates in the next block, and number the clips that are left."""
        for candidate in candidates:
            if candidate.row["reason"] is None and self.duplicates.holds(candidate.sketch):
                candidate.row["reason"] = "duplicate"
            if candidate.row["reason"] is None:
                candidate.row["clip_id"] = len(self.duplicates) * self.n_classes + candidate.row["label"]
                self.duplicates.add(candidate.sketch)
        return candidates

    def recall(self, entry: Entry) -> None:
        """Do for a block from the journal what `settle` did when it was new."""
        for sketch in entry.sketches:
            self.duplicates.add(sketch)

    def count(self, entry: Entry) -> None:
        self.blocks += 1
        for row in entry.rows:
            if self.missing:
                self.rows.append(row)
                self.accepted += row["reason"] is None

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
    tallies = [Tally(n_classes, clips_per_class, maker.gate.settings) for _ in range(n_classes)]
    with workers(maker, compute) as pool, progress("synthesis", n_classes * clips_per_class, "clip") as bar:
        while unfilled := [label for label, tally in enumerate(tallies) if tally.missing]:
            # Classes advance together, so a hopeless one shows early, and never by more than they must.
            depth = -(-4 * pool.count() // len(unfilled))
            blocks = [
                Block(label, tallies[label].blocks + ahead)
                for label in unfilled
                for ahead in range(min(depth, -(-tallies[label].missing // maker.sampler.block_size)))
            ]
            entries = {block: journal.load(block) for block in blocks}
            made = pool.map(block for block, entry in entries.items() if entry is None)
            for block, entry in entries.items():
                tally = tallies[block.label]
                if entry is None:
                    entry = journal.save(block, tally.settle(next(made)))
                else:
                    tally.recall(entry)
                before = tally.accepted
                tally.count(entry)
                bar.update(tally.accepted - before)
                if complaint := tally.complaint():
                    raise LowYield(complaint, [row for tally in tallies for row in tally.rows])
    return [row for tally in tallies for row in tally.rows]
