"""From conditions and seeds to clips."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from diffusers.schedulers.scheduling_flow_match_euler_discrete import FlowMatchEulerDiscreteScheduler
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.models.codec import PoissonCodec
from evsynth.models.denoiser import Denoiser
from evsynth.models.device import device_of
from evsynth.settings.schema import Sampling
from evsynth.simulation.pixel import add_noise

MAX_BLOCK = 16
BLOCK_LATENTS = 256
OWN_LATENTS = 2


def clip_seed(*entropy: int) -> int:
    """A clip's own seed, which fits the manifest's int64."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> np.uint64(1))


@dataclass(frozen=True)
class Sampler:
    codec: PoissonCodec
    denoiser: Denoiser
    settings: Sampling
    duration_us: int

    @property
    def length(self) -> int:
        """Latents in a clip."""
        return -(-self.duration_us // self.codec.span_us)

    @property
    def block_size(self) -> int:
        """Clips that are sampled together. Batched arithmetic depends on its shapes, so this never varies."""
        return max(1, min(MAX_BLOCK, BLOCK_LATENTS // max(self.length, self.denoiser.spec.window)))

    def to(self, device: torch.device) -> None:
        self.codec.to(device)
        self.denoiser.to(device)

    def clips(self, conditions: Tensor, seeds: Sequence[int]) -> Iterator[Clip]:
        """One clip for each row of `conditions`, of which there are `block_size` at most. None has noise."""
        rngs = [np.random.default_rng(seed) for seed in seeds]
        for latents, rng in zip(self._latents(conditions, rngs), rngs, strict=False):
            yield self.codec.decode(latents, self.duration_us, rng)

    def with_noise(self, clip: Clip, seed: int) -> Clip:
        hz = self.settings.noise_hz
        return add_noise(clip, hz, np.random.default_rng([seed, 1])).clip if hz else clip

    @torch.no_grad()
    def _latents(self, conditions: Tensor, rngs: Sequence[np.random.Generator]) -> Tensor:
        """(block_size, length, latent_size). Each window starts on the last latents of the one before."""
        device, padding = device_of(self.denoiser), self.block_size - len(rngs)
        shape = (self.denoiser.spec.window, self.denoiser.latent_size)
        conditions = F.pad(conditions, (0, 0, 0, padding)).to(device)
        # A window's last latents have seen no future, and would show as a seam if more followed them.
        window, windows, missing = shape[0], list[Tensor](), self.length
        while missing:
            noise = torch.from_numpy(np.stack([rng.standard_normal(shape, np.float32) for rng in rngs]))
            z = F.pad(noise, (0, 0, 0, 0, 0, padding)).to(device)
            kept = self.denoiser.overlap if windows else 0
            if windows:
                z[:, :kept] = _anchored(windows[-1][:, -kept:], windows[0])
            end = kept + missing if kept + missing <= window else window - window // 16
            windows.append(self._denoised(z, conditions, kept)[:, kept:end])
            missing -= end - kept
        return torch.cat(windows, dim=1)

    def _denoised(self, z: Tensor, conditions: Tensor, kept: int) -> Tensor:
        """Follow v = v(∅) + w (v(c) − v(∅)) from σ = 1 to 0, leaving the first `kept` latents as they are."""
        steps, w = self.settings.steps, self.settings.guidance
        scheduler = FlowMatchEulerDiscreteScheduler(shift=self.settings.shift)
        scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps).tolist(), device=z.device)
        given = (torch.arange(z.shape[1], device=z.device) < kept).expand(len(z), -1)
        strides, earlier = scheduler.sigmas.diff(), None
        for n, (sigma, timestep) in enumerate(zip(scheduler.sigmas, scheduler.timesteps, strict=False)):
            v = self.denoiser(z, sigma.expand(len(z)), conditions, given)
            if w != 1:
                v = torch.lerp(
                    self.denoiser(z, sigma.expand(len(z)), torch.zeros_like(conditions), given), v, w
                )
            v[:, :kept] = 0
            # Adams–Bashforth: the velocity half a stride on, along the line through the last two.
            ahead = v if earlier is None else v + (v - earlier) * strides[n] / (2 * strides[n - 1])
            z, earlier = (
                scheduler.step(ahead, timestep, z).prev_sample,
                v if self.settings.order == 2 else None,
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
