"""Filling every class with clips that pass the gate.

A class accepts candidates in order and judges each against earlier ones alone. Its k-th accepted clip takes
the id k · classes + label. So the wanted number only sets where each class stops, and a dataset can grow.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.formats.rows import Labelled, Row
from evsynth.quality.gate import Duplicates
from evsynth.quality.settings import GateSettings
from evsynth.synthesis.block import Block, BlockMaker, Judged
from evsynth.synthesis.executor import workers
from evsynth.synthesis.journal import Entry, Journal
from evsynth.synthesis.settings import Compute

# Accepted clips that a class is credited with, so that a poor start by chance does not end a build.
GRACE = 8


class LowYield(UserError):
    """A class cannot be filled. `rows` are the candidates of all classes so far."""

    def __init__(self, message: str, rows: list[Row]) -> None:
        super().__init__(message)
        self.rows = rows


class ClassProgress:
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

    def settle(self, candidates: Sequence[Judged]) -> Iterator[Judged]:
        """Refuse the duplicates in the next block, and number the clips that are left."""
        for one in candidates:
            if one.row.reason:
                yield one
            elif self.duplicates.holds(one.sketch):
                yield one._replace(row=replace(one.row, reason="duplicate"))
            else:
                numbered = replace(one.row, clip_id=self.next_id)
                self.duplicates.add(one.sketch)
                yield one._replace(row=numbered)

    def recall(self, entry: Entry) -> bool:
        """Do for a block from the journal what `settle` did when it was new, if its ids still follow on.
        They may not, after an earlier block was made again on another kind of device."""
        if next((row.clip_id for row in entry.rows if not row.reason), self.next_id) != self.next_id:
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
                self.accepted += row.reason is None
        return self.accepted - before

    def complaint(self, cures: Mapping[str, str]) -> str | None:
        if not self.missing or self.accepted + GRACE >= self.settings.min_yield * len(self.rows):
            return None
        reasons = Counter(row.reason for row in self.rows if row.reason).most_common()
        refused = ", ".join(f"{count} {reason}" for reason, count in reasons)
        return (
            f"Class {self.rows[0].class_name!r} cannot be filled: {self.accepted} of {len(self.rows)} "
            f"candidates passed the gate, a yield of {self.accepted / len(self.rows):.0%} where "
            f"gate.min_yield asks for {self.settings.min_yield:.0%}. Refused: {refused}. "
            f"To mend it, {cures[reasons[0][0]]}."
        )


def fill(maker: BlockMaker, clips_per_class: int, journal: Journal, compute: Compute) -> list[Row]:
    """Every candidate, accepted or refused, up to the one that fills its class."""
    n_classes = len(maker.requests)
    classes = [
        ClassProgress(label, n_classes, clips_per_class, maker.gate.settings) for label in range(n_classes)
    ]

    by_name = dict(zip(maker.requests, classes, strict=True))

    def count(own: ClassProgress, entry: Entry) -> int:
        new = own.count(entry)
        if complaint := own.complaint(maker.generator.cures):
            raise LowYield(complaint, [row for own in classes for row in own.rows])
        return new

    kept = 0
    for own in classes:
        while own.missing and (entry := journal.load(own.next_block)) and own.recall(entry):
            kept += count(own, entry)
    if kept:
        say(f"Resuming from {kept} clips of an earlier run")
    if kept < (total := n_classes * clips_per_class):
        with workers(maker, compute) as pool, progress("synthesis", total, "clip", kept) as bar:
            while any(own.missing for own in classes):
                for candidates in pool.map(_needed(classes, maker.generator.block_size)):
                    own = by_name[candidates[0].row.class_name]
                    bar.update(count(own, journal.save(own.next_block, list(own.settle(candidates)))))
    return [row for own in classes for row in own.rows]


def _needed(classes: Sequence[ClassProgress], size: int) -> Iterator[Block]:
    """The blocks that are needed even if all that are under way pass whole, going by the counts as they are
    when each is asked for. Classes advance together, so that a hopeless one shows early."""
    ordered = [own.blocks for own in classes]
    while short := [own.label for own in classes if own.missing > (ordered[own.label] - own.blocks) * size]:
        for label in short:
            yield Block(label, ordered[label])
            ordered[label] += 1


def ungated(maker: BlockMaker, clips_per_class: int, compute: Compute) -> Iterator[Labelled]:
    """Each class's first candidates, whatever the gate says of them."""
    size = maker.generator.block_size
    blocks = [
        Block(label, n) for label in range(len(maker.requests)) for n in range(-(-clips_per_class // size))
    ]
    with workers(maker, compute) as pool:
        for block, made in zip(blocks, pool.map(blocks), strict=True):
            yield from ((one.clip, one.row) for one in made[: clips_per_class - block.number * size])
