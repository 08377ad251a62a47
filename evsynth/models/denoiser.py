"""The diffusion model: a transformer over a window of latents, trained by flow matching."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evsynth.models.reader import TokenPool
from evsynth.settings.networks import DenoiserSpec

HEAD_SIZE = 32
FREQUENCIES = 32
DETAIL_SIZE = 32


class Block(nn.Module):
    """Attention over time, then a dense layer; the condition shifts, scales and gates both."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.modulation = nn.Parameter(torch.zeros(6, width))
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.dense = nn.Sequential(nn.Linear(width, 4 * width), nn.SiLU(), nn.Linear(4 * width, width))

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

    def __init__(self, spec: DenoiserSpec, latent_size: int, text_size: int, n_classes: int) -> None:
        super().__init__()
        self.spec, self.latent_size = spec, latent_size
        width = spec.width
        self.classes = nn.Embedding(n_classes, width)
        self.detail = nn.Linear(DETAIL_SIZE, width, bias=False)
        self.pool = TokenPool(text_size, DETAIL_SIZE)
        self.level = nn.Sequential(nn.Linear(2 * FREQUENCIES, width), nn.SiLU(), nn.Linear(width, width))
        self.modulation = nn.Linear(width, 6 * width)
        self.embed = nn.Linear(latent_size + 1, width)
        self.positions = nn.Parameter(torch.randn(spec.window, width) * 0.5)
        self.blocks = nn.ModuleList(Block(width) for _ in range(spec.layers))
        self.output = nn.Linear(width, latent_size)
        self.skip = nn.Linear(width, latent_size)
        for layer in (self.detail, self.modulation, self.output, self.skip):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    @property
    def overlap(self) -> int:
        """Latents that a window takes over from the one before."""
        return max(1, self.spec.window // 4)

    def condition(self, states: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
        """A prompt as (prompts, width): the class that it asks for, plus what else its words say.

        Zero stands for no prompt.
        """
        return self.classes(labels) + self.detail(self.pool(states, mask))

    def forward(
        self, z: Tensor, sigma: Tensor, condition: Tensor, given: Tensor, present: Tensor | None = None
    ) -> Tensor:
        """z: (clips, window, latent_size); sigma: (clips,); given and present: (clips, window), bool."""
        angles = sigma[:, None] * torch.logspace(0, math.log10(200), FREQUENCIES, device=z.device)
        c = self.level(torch.cat([angles.sin(), angles.cos()], dim=1)) + condition
        modulation = self.modulation(F.silu(c)).unflatten(1, (6, -1))
        x = self.embed(torch.cat([z, given[..., None]], dim=2)) + self.positions + c[:, None]
        for block in self.blocks:
            x = block(x, modulation, None if present is None else present[:, None, None])
        return (self.output(F.layer_norm(x, x.shape[-1:])) + self.skip(F.silu(c))[:, None] * z).float()
