"""Clips straight from the model, neither cleaned nor gated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Row
from evsynth.settings.schema import Compute
from evsynth.synthesis.executor import workers
from evsynth.synthesis.prompter import Reading
from evsynth.synthesis.sampler import Sampler, clip_seed

QUOTED = 200


@dataclass(frozen=True)
class _Job:
    sampler: Sampler

    def to(self, device: torch.device) -> None:
        self.sampler.to(device)

    def __call__(self, order: Sequence[tuple[Reading, int]]) -> list[tuple[Clip, Row]]:
        conditions = torch.stack([reading.condition for reading, _ in order])
        clips = self.sampler.clips(conditions, [seed for _, seed in order])
        made = []
        for clip, (reading, seed) in zip(clips, order, strict=True):
            noisy, noise_hz = self.sampler.with_noise(clip, seed)
            row = {
                "class_name": reading.class_name,
                "prompt": reading.prompt,
                "seed": seed,
                "noise_hz": noise_hz,
            }
            made.append((noisy, row))
        return made


def require_served(readings: Sequence[Reading]) -> None:
    if refused := [f"  {r.prompt[:QUOTED]!r} {r.refusal}" for r in readings if r.refusal]:
        raise UserError("\n".join(["Nothing was generated. Reword or leave out these prompts:", *refused]))


def direct_clips(
    sampler: Sampler, readings: Sequence[Reading], n: int, seed: int
) -> Iterator[tuple[Clip, Row]]:
    """`n` clips for each prompt in turn."""
    wanted = ((reading, clip_seed(seed, i, k)) for i, reading in enumerate(readings) for k in range(n))
    orders = iter(lambda: list(islice(wanted, sampler.block_size)), [])
    with workers(_Job(sampler), Compute()) as pool:
        for block in pool.map(orders):
            yield from block
