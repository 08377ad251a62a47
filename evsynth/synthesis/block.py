"""One block of candidates: generated, cleaned, judged and given noise. This is all that a worker runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch

from evsynth.cleaning import denoise
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Row
from evsynth.quality.gate import Gate
from evsynth.quality.sketches import Sketch
from evsynth.settings.schema import Cleaning
from evsynth.synthesis.prompter import Reading
from evsynth.synthesis.sampler import Sampler, clip_seed


class Block(NamedTuple):
    """A class's `number`th run of candidates. Its members depend on nothing else but the seed."""

    label: int
    number: int

    @property
    def name(self) -> str:
        return f"{self.label:03d}-{self.number:06d}"


class Candidate(NamedTuple):
    row: Row
    clip: Clip
    sketch: Sketch
    uncleaned: Clip | None
    """Kept in a class's first block alone, to show what cleaning does."""


@dataclass(frozen=True)
class BlockMaker:
    sampler: Sampler
    cleaning: Cleaning
    gate: Gate
    wordings: Mapping[str, Sequence[Reading]]
    """Each class of the dataset, in order, with the prompts that its candidates take in turn."""
    seed: int

    def to(self, device: torch.device) -> None:
        self.sampler.to(device)
        self.gate.classifier.to(device)

    def __call__(self, block: Block) -> list[Candidate]:
        name, size = list(self.wordings)[block.label], self.sampler.block_size
        numbers = range(block.number * size, (block.number + 1) * size)
        readings = [self.wordings[name][number % len(self.wordings[name])] for number in numbers]
        seeds = [clip_seed(self.seed, block.label, number) for number in numbers]
        clips = self.sampler.clips(torch.stack([reading.condition for reading in readings]), seeds)

        candidates = []
        for number, reading, seed, raw in zip(numbers, readings, seeds, clips, strict=True):
            clip = raw if self.cleaning.method == "none" else denoise(raw, self.cleaning.method)
            noisy, noise_hz = self.sampler.with_noise(clip, seed)
            row = {
                "candidate": number,
                "label": block.label,
                **reading.columns(),
                "class_name": name,
                "seed": seed,
                "n_events": len(noisy),
                "noise_hz": noise_hz,
                "removed_share": (len(raw) - len(clip)) / max(len(raw), 1),
                **self.gate.judge(clip, name, noisy)._asdict(),
            }
            sketch = self.gate.copies.sketcher.sketch(clip)
            uncleaned = self.sampler.with_noise(raw, seed)[0] if block.number == 0 else None
            if (
                uncleaned is not None
                and self.gate.has_recordings
                and self.gate.copies.nearest(uncleaned)[1] < 1
            ):
                uncleaned = None
            candidates.append(Candidate(row, noisy, sketch, uncleaned))
        return candidates
