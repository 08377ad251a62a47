"""Training the denoiser, on each clip's class and on the traits that its caption states."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from evsynth.latent.codec import PoissonCodec
from evsynth.latent.denoiser import Denoiser
from evsynth.latent.training.latents import LatentPool
from evsynth.latent.training.lesson import Lesson
from evsynth.training.clips import ClipPool
from evsynth.training.phase import Phase
from evsynth.traits import choices

UNCONDITIONAL = 0.1
CONTINUED = 0.3
MAX_GIVEN_NOISE = 0.25


def denoiser_phase(denoiser: Denoiser, codec: PoissonCodec, lesson: Lesson) -> Phase:
    real, settings, augmentation = lesson.clips, lesson.settings, lesson.augmentation
    train, validation = ClipPool(real, "train"), ClipPool(real, "validation")
    pool = LatentPool(codec, [train, validation], augmentation.for_generator(), settings.latents)
    asked = {
        row.clip_id: [row.label, *choices(denoiser.traits, row.further)]
        for row in train.rows + validation.rows
    }

    def batch(clips: ClipPool, rng: np.random.Generator) -> list[Tensor]:
        rows = clips.draw(rng, settings.batch_size)
        return [
            *pool.windows(rows, rng, denoiser.spec.window),
            torch.tensor([asked[row.clip_id] for row in rows]),
        ]

    def loss(index: Tensor, present: Tensor, asks: Tensor) -> Tensor:
        return _flow_loss(
            denoiser, pool.latents[index].float(), present, denoiser.condition(asks[:, 0], asks[:, 1:])
        )

    return Phase(
        "diffusion",
        denoiser,
        partial(batch, train),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation) if validation else None,
        steady=True,
        optimiser=settings.optimiser,
    )


def _flow_loss(denoiser: Denoiser, z: Tensor, present: Tensor, condition: Tensor) -> Tensor:
    """‖v(z_σ, σ, c) − (ε − z)‖², where z_σ = (1 − σ) z + σ ε and logit σ is normal.

    Some clips lose their prompt, which guidance needs, and some are given their first latents. Those are a
    little off, as generated ones will be.
    """
    clips, window, _ = z.shape
    chance = torch.rand(3, clips, 1, device=z.device)
    given = (chance[1] < CONTINUED) & (torch.arange(window, device=z.device) < denoiser.overlap)
    mean, spread = denoiser.logit_sigma
    sigma, epsilon = (mean + spread * torch.randn(clips, device=z.device)).sigmoid(), torch.randn_like(z)
    noisy = torch.lerp(
        z, epsilon, torch.where(given, MAX_GIVEN_NOISE * chance[2] ** 2, sigma[:, None])[..., None]
    )
    v = denoiser(noisy, sigma, condition * (chance[0] >= UNCONDITIONAL), given, present)
    scored = present & ~given
    return ((v - (epsilon - z)).square().mean(2) * scored).sum() / scored.sum().clamp(min=1)
