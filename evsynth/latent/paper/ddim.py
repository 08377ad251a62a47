"""Sampling stacks of latents from the paper's U-Net."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from evsynth.latent.paper.unet import LEVELS, UNet
from evsynth.latent.settings import Sampling
from evsynth.training.device import device_of

if TYPE_CHECKING:
    from evsynth.text.encoder import TextEncoder

BLOCK_NUMBERS = 2**15
LARGEST = 4.0
"""Estimates of a stack are cut to this size. Strong guidance would otherwise blow them up."""


def conditions(
    unet: UNet, encoder: "TextEncoder", texts: Sequence[str], labels: Tensor, traits: Tensor
) -> Tensor:
    """It follows the words themselves."""
    return encoder.padded_states(texts)


def block_size(unet: UNet, length: int) -> int:
    return BLOCK_NUMBERS // (length * math.prod(unet.shape))


def latents(
    unet: UNet, settings: Sampling, states: Tensor, rngs: Sequence[np.random.Generator], length: int
) -> Tensor:
    """(clips, length, frames, latent_size), by ε̃ = w ε(z, c) + (1 − w) ε(z). Each stack stands alone."""
    from diffusers.schedulers.scheduling_ddim import DDIMScheduler

    device = device_of(unet)
    scheduler = DDIMScheduler(LEVELS, clip_sample_range=LARGEST)
    scheduler.set_timesteps(settings.steps, device)
    states, stacks = states.to(device), []
    for _ in range(length):
        z = torch.from_numpy(np.stack([rng.standard_normal(unet.shape, np.float32) for rng in rngs])).to(
            device
        )
        for level in scheduler.timesteps:
            epsilon = unet(z, level, states)
            if settings.guidance != 1:
                epsilon = torch.lerp(unet(z, level, unet.empty.expand_as(states)), epsilon, settings.guidance)
            z = scheduler.step(epsilon, level, z, use_clipped_model_output=True).prev_sample
        stacks.append(z)
    return torch.stack(stacks, dim=1)
