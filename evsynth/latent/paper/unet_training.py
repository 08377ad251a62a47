"""Training the U-Net to predict noise, on each clip's stack of latents and a wording of its class."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.console import progress
from evsynth.formats.rows import Row
from evsynth.latent.paper.autoencoder import SparseCodec
from evsynth.latent.paper.unet import LEVELS, UNet
from evsynth.latent.training.lesson import Lesson
from evsynth.training.clips import whole_spans
from evsynth.training.device import best_device
from evsynth.training.phase import Phase


def unet_phase(unet: UNet, codec: SparseCodec, lesson: Lesson) -> Phase:
    """Lowers ‖ε_θ(γ x + σ ε, c) − ε‖², where c is the empty prompt for a share of the stacks."""
    from diffusers.schedulers.scheduling_ddpm import DDPMScheduler

    real, wordings, encoder, settings, _ = lesson
    unet.empty.copy_(encoder.padded_states([""])[0])
    states = {name: encoder.padded_states(own).half() for name, own in wordings.items()}
    rows, stacks = real.split("train", "validation"), {}
    codec.to(best_device())
    with progress("encoding", len(rows), "clip") as bar:
        for row in rows:
            spans = whole_spans(row.duration_us, codec.span_us)
            stacks[row.clip_id] = codec.encode([real.clip(row).window(0, spans * codec.span_us)]).half()
            bar.update()
    codec.cpu()
    scheduler = DDPMScheduler(LEVELS)

    def batch(rows: Sequence[Row], rng: np.random.Generator) -> list[Tensor]:
        picks = [rows[n] for n in rng.integers(len(rows), size=settings.batch_size)]
        choices = [stacks[row.clip_id] for row in picks], [states[row.class_name] for row in picks]
        return [torch.stack([own[rng.integers(len(own))] for own in kind]).float() for kind in choices]

    def loss(x: Tensor, c: Tensor) -> Tensor:
        level, epsilon = torch.randint(LEVELS, (len(x),), device=x.device), torch.randn_like(x)
        c = torch.where(torch.rand(len(x), 1, 1, device=x.device) < unet.spec.unconditional, unet.empty, c)
        return F.mse_loss(unet(scheduler.add_noise(x, epsilon, level), level, c), epsilon)

    validation = real.split("validation")
    return Phase(
        "diffusion",
        unet,
        partial(batch, real.split("train")),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation) if validation else None,
        optimiser=settings.optimiser,
    )
