"""One block of a build's candidates. This is all that a worker runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any, NamedTuple, Self

import torch

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.rows import Row
from evsynth.quality.gate import Gate
from evsynth.quality.sketches import Sketch
from evsynth.synthesis.candidates import candidates
from evsynth.synthesis.generator import Generator, Order, Request, clip_seed, quoted
from evsynth.synthesis.settings import Cleaning


class Block(NamedTuple):
    """A class's `number`th run of candidates. Its members depend on nothing else but the seed."""

    label: int
    number: int

    @property
    def name(self) -> str:
        return f"{self.label:03d}-{self.number:06d}"


class Judged(NamedTuple):
    """What a worker sends back of a candidate."""

    row: Row
    clip: Clip
    sketch: Sketch
    uncleaned: Clip | None
    """Kept in a class's first block alone, to show what cleaning does."""


@dataclass(frozen=True)
class BlockMaker:
    generator: Generator
    cleaning: Cleaning
    gate: Gate
    requests: Mapping[str, Sequence[Request]]
    """Each class of the dataset, in order, with the requests that its candidates take in turn."""
    seed: int

    def to(self, device: torch.device) -> None:
        self.generator.to(device)
        self.gate.classifier.to(device)

    def understood(self, required: bool) -> Self:
        """Without the requests that are refused, or read as another class. Unless it is `required` that each
        class is understood, one that would have none left keeps them all."""
        return replace(
            self, requests={name: _understood(name, own, required) for name, own in self.requests.items()}
        )

    def fit(self) -> dict[str, Any]:
        in_turn = [request for row in zip_longest(*self.requests.values()) for request in row if request]
        return self.generator.fit(in_turn, self.seed, self.gate.copies)

    def fitted(self, provenance: Mapping[str, Any]) -> Self:
        return replace(self, generator=self.generator.fitted(provenance))

    def __call__(self, block: Block) -> list[Judged]:
        name, size = list(self.requests)[block.label], self.generator.block_size
        numbers, own = range(block.number * size, (block.number + 1) * size), self.requests[name]
        # A request that reads as another class still counts for this one, and the gate judges it so.
        orders = [
            Order(replace(own[n % len(own)], class_name=name), clip_seed(self.seed, block.label, n))
            for n in numbers
        ]
        made = candidates(self.generator, orders, self.cleaning, self.gate.judge)
        return [
            Judged(
                replace(one.row, candidate=number, label=block.label),
                one.clip,
                self.gate.copies.sketcher.sketch(one.cleaned),
                self._uncleaned(one.raw, order.seed) if block.number == 0 else None,
            )
            for number, order, one in zip(numbers, orders, made, strict=True)
        ]

    def _uncleaned(self, raw: Clip, seed: int) -> Clip | None:
        clip, _ = self.generator.with_noise(raw, seed)
        return None if self.gate.has_recordings and self.gate.copies.is_copy(clip) else clip


def _understood(name: str, requests: Sequence[Request], required: bool) -> Sequence[Request]:
    faults = [one.refusal or (one.class_name != name and f"asks for {one.class_name!r}") for one in requests]
    if all(faults) and not required:
        return requests
    for request, fault in zip(requests, faults, strict=True):
        if fault:
            say(f"Left out of class {name!r}: {quoted(request.prompt)} {fault}")
    if all(faults):
        raise UserError(
            f"The model understands no prompt of class {name!r}. Reword them, or train it longer."
        )
    return [request for request, fault in zip(requests, faults, strict=True) if not fault]
