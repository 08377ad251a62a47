"""Clips straight from a generator, neither cleaned nor gated, but never copies of recordings."""

import hashlib
from collections import Counter, abc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from evsynth.errors import UserError
from evsynth.formats.rows import Labelled
from evsynth.quality.copies import CopyDetector
from evsynth.synthesis.candidates import candidates
from evsynth.synthesis.executor import workers
from evsynth.synthesis.generator import Generator, Order, Request, clip_seed
from evsynth.synthesis.settings import Compute

DRAWS, DRAWS_A_VARIATION = 40, 3


@dataclass(frozen=True)
class _WithoutCopies:
    """A copy is drawn again from another seed, and after a few draws from a generator that varies more."""

    generator: Generator
    copies: CopyDetector | None

    def to(self, device: torch.device) -> None:
        self.generator.to(device)

    def __call__(self, orders: Sequence[Order]) -> list[Labelled]:
        generator, judge = self.generator, self.copies.judge if self.copies else None
        pending, made = dict(enumerate(orders)), dict[int, Labelled]()
        for draw in range(1, DRAWS + 1):
            drawn = zip(pending, candidates(generator, list(pending.values()), None, judge), strict=True)
            made |= {at: (one.clip, one.row) for at, one in drawn if not one.row.reason}
            pending = {
                at: Order(request, clip_seed(seed, draw))
                for at, (request, seed) in enumerate(orders)
                if at not in made
            }
            if not pending:
                return [made[at] for at in range(len(orders))]
            if draw % DRAWS_A_VARIATION == 0:
                generator = generator.varied()
        prompt, cure = pending[min(pending)].request.prompt, generator.cures["copy"]
        raise UserError(
            f"{DRAWS} clips in a row for {prompt!r} were copies of recordings. To mend it, {cure}."
        )


def direct_clips(
    generator: Generator, requests: Sequence[Request], n: int, seed: int, copies: CopyDetector | None = None
) -> abc.Generator[Labelled, None, None]:
    """`n` clips for each request in turn."""
    wanted = _orders(requests, n, seed)
    blocks = iter(lambda: list(islice(wanted, generator.block_size)), [])
    with workers(_WithoutCopies(generator, copies), Compute()) as pool:
        for block in pool.map(blocks):
            yield from block


def _orders(requests: Sequence[Request], n: int, seed: int) -> Iterator[Order]:
    """A clip's seed follows from its prompt too, so that two requests share no noise."""
    earlier: Counter[str] = Counter()
    for request in requests:
        words = int.from_bytes(hashlib.sha256(request.prompt.encode(errors="replace")).digest()[:8])
        yield from (Order(request, clip_seed(seed, words, earlier[request.prompt], k)) for k in range(n))
        earlier[request.prompt] += 1
