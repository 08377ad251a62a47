"""Sampling latents from the transformer, window by window."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
import torch.nn.functional as F
from diffusers.schedulers.scheduling_flow_match_euler_discrete import FlowMatchEulerDiscreteScheduler
from torch import Tensor

from evsynth.latent.denoiser import Denoiser
from evsynth.latent.settings import Sampling
from evsynth.training.device import device_of

if TYPE_CHECKING:
    from evsynth.text.encoder import TextEncoder

BLOCK_LATENTS = 256
OWN_LATENTS = 2


def conditions(
    denoiser: Denoiser, encoder: "TextEncoder", texts: Sequence[str], labels: Tensor, traits: Tensor
) -> Tensor:
    """It follows what the reader has made of the words."""
    return denoiser.condition(labels, traits)


def block_size(denoiser: Denoiser, length: int) -> int:
    return BLOCK_LATENTS // max(length, denoiser.spec.window)


def latents(
    denoiser: Denoiser,
    settings: Sampling,
    conditions: Tensor,
    rngs: Sequence[np.random.Generator],
    length: int,
) -> Tensor:
    """(clips, length, latent_size). Each window starts on the last latents of the one before."""
    device = device_of(denoiser)
    shape = (denoiser.spec.window, denoiser.latent_size)
    conditions = conditions.to(device)
    # A window's last latents have seen no future, and would show as a seam if more followed them.
    window, windows, missing = shape[0], list[Tensor](), length
    while missing:
        z = torch.from_numpy(np.stack([rng.standard_normal(shape, np.float32) for rng in rngs])).to(device)
        kept = denoiser.overlap if windows else 0
        if windows:
            z[:, :kept] = _anchored(windows[-1][:, -kept:], windows[0])
        end = kept + missing if kept + missing <= window else window - window // 16
        windows.append(_denoised(denoiser, settings, z, conditions, kept)[:, kept:end])
        missing -= end - kept
    return torch.cat(windows, dim=1)


def _denoised(denoiser: Denoiser, settings: Sampling, z: Tensor, conditions: Tensor, kept: int) -> Tensor:
    """Follow v = v(∅) + w (v(c) − v(∅)) from σ = 1 to 0, leaving the first `kept` latents as they are."""
    steps, w = settings.steps, settings.guidance
    scheduler = FlowMatchEulerDiscreteScheduler(shift=settings.shift)
    scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps).tolist(), device=z.device)
    given = (torch.arange(z.shape[1], device=z.device) < kept).expand(len(z), -1)
    strides, earlier = scheduler.sigmas.diff(), None
    for n, (sigma, timestep) in enumerate(zip(scheduler.sigmas, scheduler.timesteps, strict=False)):
        v = denoiser(z, sigma.expand(len(z)), conditions, given)
        if w != 1:
            v = torch.lerp(denoiser(z, sigma.expand(len(z)), torch.zeros_like(conditions), given), v, w)
        v[:, :kept] = 0
        # Adams–Bashforth: the velocity half a stride on, along the line through the last two.
        ahead = v if earlier is None else v + (v - earlier) * strides[n] / (2 * strides[n - 1])
        z, earlier = (
            scheduler.step(ahead, timestep, z).prev_sample,
            v if settings.order == 2 else None,
        )
    return z


def _anchored(tail: Tensor, first: Tensor) -> Tensor:
    """`tail`, with all but its last latents taken from the stretch of the first window that is most like it.

    Errors would otherwise add up from window to window, until the performer and the gesture had faded.
    """
    stretches = first.unfold(1, tail.shape[1], 1).transpose(2, 3)
    best = F.cosine_similarity(stretches.flatten(2), tail.flatten(1)[:, None], dim=2).argmax(1)
    return torch.cat(
        [stretches[torch.arange(len(tail)), best][:, :-OWN_LATENTS], tail[:, -OWN_LATENTS:]], dim=1
    )
