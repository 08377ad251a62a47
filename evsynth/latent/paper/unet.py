"""diffusers' conditional U-Net, which takes a stack of latents for a picture with one channel."""

import math

import torch
from torch import Tensor, nn

from evsynth.latent.paper.settings import UNetSpec

TOKENS = 77
LEVELS = 1000


class UNet(nn.Module):
    """Predicts the noise ε in z = γ x + σ ε, given the text model's state for each of a prompt's tokens."""

    empty: Tensor
    """The states of the empty prompt."""

    def __init__(self, spec: UNetSpec, shape: tuple[int, ...], text_size: int) -> None:
        # It takes seconds to import, which the other denoiser's users are spared.
        from diffusers.models.unets.unet_2d_condition import UNet2DConditionModel

        super().__init__()
        self.spec, self.shape = spec, shape
        kinds = ["Attn" if n == len(spec.widths) - 2 else "" for n in range(len(spec.widths))]
        self.unet = UNet2DConditionModel(
            in_channels=1,
            out_channels=1,
            block_out_channels=tuple(spec.widths),
            layers_per_block=spec.layers,
            down_block_types=tuple(f"{kind}DownBlock2D" for kind in kinds),
            up_block_types=tuple(f"{kind}UpBlock2D" for kind in reversed(kinds)),
            cross_attention_dim=text_size,
            norm_num_groups=math.gcd(32, *(width // 4 for width in spec.widths)),
        )
        self.register_buffer("empty", torch.zeros(TOKENS, text_size))

    def forward(self, z: Tensor, level: Tensor, states: Tensor) -> Tensor:
        """z: (stacks, frames, latent_size); level: (stacks,); states: (stacks, 77, text_size)."""
        return self.unet(z[:, None], level, states).sample[:, 0].float()
