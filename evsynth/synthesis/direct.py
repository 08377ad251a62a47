"""Clips straight from the model, neither cleaned nor gated, but never copies of recordings."""

import hashlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Row
from evsynth.quality.copies import CopyDetector
from evsynth.settings.schema import Compute
from evsynth.synthesis.executor import workers
from evsynth.synthesis.novelty import CURE, raised
from evsynth.synthesis.prompter import Reading
from evsynth.synthesis.sampler import Sampler, clip_seed

DRAWS, DRAWS_A_DEFORMATION = 40, 3
QUOTED = 10_000
"""Characters of a refused prompt, which is far past the longest that can be served."""

Order = tuple[Reading, int]


@dataclass(frozen=True)
class _Job:
    sampler: Sampler
    copies: CopyDetector | None

    def to(self, device: torch.device) -> None:
        self.sampler.to(device)

    def __call__(self, orders: Sequence[Order]) -> list[tuple[Clip, Row]]:
        """A copy is drawn again from another seed, and after a few draws with more deformation."""
        made: dict[int, tuple[Clip, Row]] = {}
        sampler = self.sampler
        for draw in range(DRAWS):
            pending = {
                at: (reading, clip_seed(seed, draw) if draw else seed)
                for at, (reading, seed) in enumerate(orders)
                if at not in made
            }
            drawn = zip(pending, self._drawn(sampler, list(pending.values())), strict=True)
            made |= {at: (clip, row) for at, (clip, row) in drawn if row.get("copy_distance", 1) >= 1}
            if len(made) == len(orders):
                return [made[at] for at in range(len(orders))]
            if (draw + 1) % DRAWS_A_DEFORMATION == 0:
                sampler = sampler.deforming(raised(sampler.settings.deformation))
        prompt = next(reading.prompt for at, (reading, _) in enumerate(orders) if at not in made)
        raise UserError(f"{DRAWS} clips in a row for {prompt!r} were copies of recordings. {CURE}")

    def _drawn(self, sampler: Sampler, orders: Sequence[Order]) -> Iterator[tuple[Clip, Row]]:
        conditions = torch.stack([reading.condition for reading, _ in orders])
        clips = sampler.clips(conditions, [seed for _, seed in orders])
        for clip, (reading, seed) in zip(clips, orders, strict=True):
            noisy, noise_hz = sampler.with_noise(clip, seed)
            row = reading.columns() | {"seed": seed, "noise_hz": noise_hz}
            if self.copies:
                row["copy_distance"] = self.copies.nearest(clip, noisy)[1]
                row["deformation"] = sampler.settings.deformation
            yield noisy, row


def require_served(readings: Sequence[Reading]) -> None:
    if refused := [f"  {quoted(r.prompt)} {r.refusal}" for r in readings if r.refusal]:
        lines = dict.fromkeys(refused)
        raise UserError("\n".join(["Nothing was generated. Reword or leave out these prompts:", *lines]))


def quoted(prompt: str) -> str:
    """As it was typed, unless it holds what a terminal would act on."""
    text = prompt[:QUOTED]
    return f"'{text}'" if text.isprintable() else repr(text)


def direct_clips(
    sampler: Sampler, readings: Sequence[Reading], n: int, seed: int, copies: CopyDetector | None = None
) -> Generator[tuple[Clip, Row], None, None]:
    """`n` clips for each prompt in turn."""
    wanted = _orders(readings, n, seed)
    blocks = iter(lambda: list(islice(wanted, sampler.block_size)), [])
    with workers(_Job(sampler, copies), Compute()) as pool:
        for block in pool.map(blocks):
            yield from block


def _orders(readings: Sequence[Reading], n: int, seed: int) -> Iterator[Order]:
    """A clip's seed follows from its prompt too, so that two requests share no noise."""
    earlier: Counter[str] = Counter()
    for reading in readings:
        words = int.from_bytes(hashlib.sha256(reading.prompt.encode(errors="replace")).digest()[:8])
        yield from ((reading, clip_seed(seed, words, earlier[reading.prompt], k)) for k in range(n))
        earlier[reading.prompt] += 1
