"""From conditions and seeds to clips."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.events.timing import quietened
from evsynth.models.parts import AnyDenoiser, Codec
from evsynth.models.warps import centred, random_warps
from evsynth.settings.schema import Augmentation, Sampling
from evsynth.simulation.pixel import add_noise
from evsynth.synthesis import ddim, flow

MAX_BLOCK = 16
METHODS: dict[str, ModuleType] = {"transformer": flow, "unet": ddim}


def clip_seed(*entropy: int) -> int:
    """A clip's own seed, which fits the manifest's int64."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> np.uint64(1))


class Draft(NamedTuple):
    """A clip before its events are drawn."""

    latents: Tensor
    seed: int
    rng: np.random.Generator


@dataclass(frozen=True)
class Sampler:
    codec: Codec
    denoiser: AnyDenoiser
    settings: Sampling
    duration_us: int
    augmentation: Augmentation = field(default_factory=Augmentation)
    """What `settings.deformation` is a multiple of."""

    @property
    def length(self) -> int:
        """Latents in a clip."""
        return -(-self.duration_us // self.codec.span_us)

    @property
    def block_size(self) -> int:
        """Clips that are sampled together. Batched arithmetic depends on its shapes, so this never varies."""
        return max(1, min(MAX_BLOCK, METHODS[self.denoiser.spec.name].block_size(self.denoiser, self.length)))

    def to(self, device: torch.device) -> None:
        self.codec.to(device)
        self.denoiser.to(device)

    def deforming(self, deformation: float) -> Self:
        return replace(self, settings=self.settings.model_copy(update={"deformation": deformation}))

    def clips(self, conditions: Tensor, seeds: Sequence[int]) -> Iterator[Clip]:
        """One clip for each row of `conditions`, of which there are `block_size` at most. None has noise."""
        return map(self.decoded, self.drafts(conditions, seeds))

    @torch.no_grad()
    def drafts(self, conditions: Tensor, seeds: Sequence[int]) -> list[Draft]:
        rows = torch.arange(self.block_size) % len(seeds)
        rngs = [np.random.default_rng(seeds[row]) for row in rows]
        method = METHODS[self.denoiser.spec.name]
        latents = method.latents(self.denoiser, self.settings, conditions[rows], rngs, self.length)
        return list(map(Draft, latents, seeds, rngs))

    def decoded(self, draft: Draft) -> Clip:
        rng, warp = deepcopy(draft.rng), self._warp(draft.seed)
        return self.codec.decode(draft.latents, self.duration_us, rng, self.settings.boost, warp)

    def with_noise(self, clip: Clip, seed: int) -> tuple[Clip, float]:
        """The clip with noise, and the rate that was added. Unless the settings give that, the clip is
        brought to a level drawn from the source's."""
        hz, rng = self.settings.noise_hz, np.random.default_rng([seed, 1])
        if hz is None and self.codec.noise_hz:
            clip, hz = quietened(clip, float(rng.choice(self.codec.noise_hz)), rng)
        return (add_noise(clip, hz, rng).clip, hz) if hz else (clip, 0.0)

    def _warp(self, seed: int) -> Tensor | None:
        if not self.settings.deformation:
            return None
        size, generator = (
            self.augmentation.scaled(self.settings.deformation),
            torch.Generator().manual_seed(seed),
        )
        return centred(random_warps(1, self.codec.sensor, size, torch.device("cpu"), generator))
