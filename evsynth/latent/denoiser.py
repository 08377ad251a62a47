"""The diffusion model: a transformer over a window of latents, trained by flow matching."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evsynth.latent.settings import DenoiserSpec
from evsynth.traits import Traits

HEAD_SIZE = 32
FREQUENCIES = 32


class TransformerLayer(nn.Module):
    """Attention over time, then a dense layer; the condition shifts, scales and gates both."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.modulation = nn.Parameter(torch.zeros(6, width))
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.dense = nn.Sequential(
            nn.Linear(width, 4 * width), nn.SiLU(inplace=True), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, modulation: Tensor, visible: Tensor | None) -> Tensor:
        shift_1, scale_1, gate_1, shift_2, scale_2, gate_2 = (modulation + self.modulation).split(1, dim=1)
        h = torch.addcmul(shift_1, F.layer_norm(x, x.shape[-1:]), 1 + scale_1)
        q, k, v = self.qkv(h).unflatten(2, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        h = F.scaled_dot_product_attention(q, k, v, attn_mask=visible)
        x = x + gate_1 * self.mix(h.transpose(1, 2).flatten(2))
        h = torch.addcmul(shift_2, F.layer_norm(x, x.shape[-1:]), 1 + scale_2)
        return x + gate_2 * self.dense(h)


class Denoiser(nn.Module):
    """Predicts the velocity v = ε − z of latents z_σ = (1 − σ) z + σ ε.

    Latents marked `given` come without noise. That is how a window continues the one before it.
    """

    logit_sigma = (0.3, 1.0)
    """The mean and the spread of the noise levels that it trains on."""

    def __init__(
        self, spec: DenoiserSpec, latent_size: int, n_classes: int, traits: Traits, token_size: int = 0
    ) -> None:
        """The transformer works on tokens of `token_size`; by default, on the latents themselves."""
        super().__init__()
        token_size = token_size or latent_size
        self.spec, self.latent_size, self.traits = spec, latent_size, traits
        width = spec.width
        self.classes = nn.Embedding(n_classes, width)
        self.values = nn.ModuleList(nn.Embedding(1 + len(values), width, 0) for values in traits.values())
        self.level = nn.Sequential(nn.Linear(2 * FREQUENCIES, width), nn.SiLU(), nn.Linear(width, width))
        self.modulation = nn.Linear(width, 6 * width)
        self.embed = nn.Linear(token_size + 1, width)
        self.positions = nn.Parameter(torch.randn(spec.window, width) * 0.5)
        self.blocks = nn.ModuleList(TransformerLayer(width) for _ in range(spec.layers))
        self.output = nn.Linear(width, token_size)
        self.skip = nn.Linear(width, latent_size)
        for layer in (self.modulation, self.output, self.skip):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    @property
    def overlap(self) -> int:
        """Latents that a window takes over from the one before."""
        return max(1, self.spec.window // 4)

    def condition(self, labels: Tensor, choices: Tensor) -> Tensor:
        """A prompt as (prompts, width): the class that it asks for, plus the traits that it states.

        Zero stands for no prompt.
        """
        return sum((values(choices[:, n]) for n, values in enumerate(self.values)), self.classes(labels))

    def forward(
        self, z: Tensor, sigma: Tensor, condition: Tensor, given: Tensor, present: Tensor | None = None
    ) -> Tensor:
        """z: (clips, window, latent_size); sigma: (clips,); given and present: (clips, window), bool."""
        c = self._context(sigma, condition)
        return (self._transformed(z, c, given, present) + self.skip(F.silu(c))[:, None] * z).float()

    def _context(self, sigma: Tensor, condition: Tensor) -> Tensor:
        angles = sigma[:, None] * torch.logspace(0, math.log10(200), FREQUENCIES, device=sigma.device)
        return self.level(torch.cat([angles.sin(), angles.cos()], dim=1)) + condition

    def _transformed(self, tokens: Tensor, c: Tensor, given: Tensor, present: Tensor | None) -> Tensor:
        modulation = self.modulation(F.silu(c)).unflatten(1, (6, -1))
        x = self.embed(torch.cat([tokens, given[..., None]], dim=2)) + self.positions + c[:, None]
        for block in self.blocks:
            x = block(x, modulation, None if present is None else present[:, None, None])
        return self.output(F.layer_norm(x, x.shape[-1:]))
