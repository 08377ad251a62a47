"""The latent method as a generator."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.events.noise import add_noise
from evsynth.events.timing import quietened
from evsynth.formats.rows import Labelled, Row
from evsynth.latent.model import Model
from evsynth.latent.parts import DENOISERS, DenoiserKind
from evsynth.latent.prompter import Prompter
from evsynth.latent.settings import MAX_DEFORMATION, Sampling
from evsynth.quality.copies import CopyDetector
from evsynth.synthesis.generator import Interpreter, Order, Request, clip_seed
from evsynth.training.device import one_thread
from evsynth.training.settings import Augmentation
from evsynth.training.warps import centred, random_warps

MAX_BLOCK = 16
PILOTS, MOST_COPIES = 100, 5
GROWTH = 1.3
"""Of the deformation, each time that it is raised."""
CURES = {
    "empty": "train longer (autoencoder.steps), set cleaning.method to none, or lower gate.min_rate",
    "saturated": "train longer (autoencoder.steps), or raise gate.max_rate",
    "copy": "add recordings, raise augmentation.stretch, rotation and bend, or lower diffusion.steps",
    "wrong class": "train longer (diffusion.steps, classifier.steps), or raise sampling.guidance",
    "unsure": "train longer (classifier.steps, diffusion.steps), or add recordings of the class",
    "duplicate": "lower sampling.guidance, or add recordings of the class",
}


class _Draft(NamedTuple):
    """A clip before its events are drawn. It can be decoded again, with another deformation."""

    latents: Tensor
    rng: np.random.Generator
    seed: int


@dataclass(frozen=True)
class LatentGenerator:
    """See `synthesis.generator.Generator`. A request's plan is the denoiser's condition."""

    model: Model
    settings: Sampling
    duration_us: int
    augmentation: Augmentation = field(default_factory=Augmentation)
    """What `settings.deformation` is a multiple of."""
    wordings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The workspace's prompts, which tell what its own classes show."""

    cures = CURES

    def __post_init__(self) -> None:
        # A worker has no folder to load the networks from, so they must be loaded before it gets them.
        _ = self.model.codec, self.model.denoiser

    @property
    def classes(self) -> list[str]:
        return self.model.classes

    @property
    def block_size(self) -> int:
        """Batched arithmetic depends on its shapes, so every block is filled up to this."""
        return max(1, min(MAX_BLOCK, self._kind.block_size(self.model.denoiser, self._latents)))

    def interpreter(self) -> Interpreter:
        return Prompter(self.model, self.wordings).read

    def clips(self, orders: Sequence[Order]) -> Iterator[Labelled]:
        for (request, _), draft in zip(orders, self._drafts(orders), strict=True):
            row = Row(caption=request.caption, further=request.traits, deformation=self.settings.deformation)
            yield self._decoded(draft), row

    def with_noise(self, clip: Clip, seed: int) -> tuple[Clip, float]:
        """Unless the settings give the rate, the clip is brought to a level drawn from the source's."""
        hz, levels, rng = self.settings.noise_hz, self.model.codec.noise_hz, np.random.default_rng([seed, 1])
        if hz is None and levels:
            clip, hz = quietened(clip, float(rng.choice(levels)), rng)
        return (add_noise(clip, hz, rng), hz) if hz else (clip, 0.0)

    @one_thread()
    def fit(self, requests: Sequence[Request], seed: int, copies: CopyDetector) -> dict[str, Any]:
        """Raise a deformation that is not zero, until few pilot clips are copies. The fewer the training
        clips, the further apart they lie, and the further a clip must be from each to count as new."""
        if not self.settings.deformation:
            return {"deformation": self.settings.deformation}
        orders = [Order(one, clip_seed(seed, n)) for n, one in enumerate(islice(cycle(requests), PILOTS))]
        blocks = (orders[at : at + self.block_size] for at in range(0, PILOTS, self.block_size))
        generator, drafts = self, [draft for block in blocks for draft in self._drafts(block)]
        while (found := sum(copies.is_copy(generator._decoded(draft)) for draft in drafts)) > MOST_COPIES:
            told = f"{found} of {PILOTS} pilot clips are copies"
            if generator.settings.deformation >= MAX_DEFORMATION:
                raise UserError(
                    f"{told} of training clips, even with sampling.deformation at its limit of "
                    f"{MAX_DEFORMATION:g}. To mend it, {CURES['copy']}."
                )
            generator = generator.varied()
            say(f"{told}, so the deformation rises to {generator.settings.deformation:.2f}")
        return {"deformation": generator.settings.deformation}

    def fitted(self, provenance: Mapping[str, Any]) -> Self:
        return replace(self, settings=self.settings.fitted(provenance))

    def varied(self) -> Self:
        return self.fitted({"deformation": min(GROWTH * self.settings.deformation, MAX_DEFORMATION)})

    def credentials(self) -> dict[str, Any]:
        return self.model.credentials()

    def to(self, device: torch.device) -> None:
        self.model.codec.to(device)
        self.model.denoiser.to(device)

    @property
    def _kind(self) -> DenoiserKind:
        return DENOISERS[self.model.denoiser.spec.name]

    @property
    def _latents(self) -> int:
        """In a clip."""
        return -(-self.duration_us // self.model.codec.span_us)

    @torch.no_grad()
    def _drafts(self, orders: Sequence[Order]) -> list[_Draft]:
        filled = list(islice(cycle(orders), self.block_size))
        conditions = torch.stack([order.request.plan for order in filled])
        rngs = [np.random.default_rng(order.seed) for order in filled]
        latents = self._kind.sample(self.model.denoiser, self.settings, conditions, rngs, self._latents)
        return [_Draft(own, rng, order.seed) for order, own, rng in zip(orders, latents, rngs, strict=False)]

    def _decoded(self, draft: _Draft) -> Clip:
        rng, warp = deepcopy(draft.rng), self._warp(draft.seed)
        return self.model.codec.decode(draft.latents, self.duration_us, rng, self.settings.boost, warp)

    def _warp(self, seed: int) -> Tensor | None:
        if not self.settings.deformation:
            return None
        size, rng = self.augmentation.scaled(self.settings.deformation), torch.Generator().manual_seed(seed)
        return centred(random_warps(1, self.model.sensor, size, torch.device("cpu"), rng))
