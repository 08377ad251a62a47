"""Random smooth warps of frames. None mirrors, since a mirror can change a label."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.events.clip import Sensor
from evsynth.training.settings import Augmentation

WAVES = 5


def random_warps(
    count: int,
    size: Sensor,
    augmentation: Augmentation,
    device: torch.device,
    generator: torch.Generator | None = None,
) -> Tensor:
    """For each cell of each warp, the place that it takes its counts from: (count, height, width, 2)."""
    angle, along_x, along_y, shear, *offset = (
        2 * torch.rand(6, count, 1, 1, device=device, generator=generator) - 1
    )
    x, y = (torch.arange(side, device=device) - (side - 1) / 2 for side in size)
    x = x * (augmentation.stretch * along_x).exp() + augmentation.stretch * shear * y[:, None]
    y = y[:, None] * (augmentation.stretch * along_y).exp()
    angle = angle * math.radians(augmentation.rotation)
    x, y = (angle.cos() * x - angle.sin() * y) / size.width, (angle.sin() * x + angle.cos() * y) / size.height
    places = torch.stack([x, y]) + augmentation.shift * torch.stack(offset)
    if augmentation.bend:
        # A few cosine waves along each axis, with random weights.
        across, down = (
            torch.outer(torch.linspace(0, math.pi, side), torch.arange(WAVES)).cos().to(device)
            for side in size
        )
        weights = torch.randn(2, count, WAVES, WAVES, device=device, generator=generator)
        places = places + down @ (weights * 2 * augmentation.bend / WAVES) @ across.T
    return 2 * places.permute(1, 2, 3, 0)


def warped(counts: Tensor, warps: Tensor) -> Tensor:
    """Pulling whole cells keeps each one's counts as the sensor made them; pushing would leave gaps."""
    return F.grid_sample(counts, warps, mode="nearest", align_corners=False)


def centred(warps: Tensor) -> Tensor:
    """The warps, shifted so that the middle of the picture stays where it is on average."""
    rows, columns = (side // 4 for side in warps.shape[1:3])
    middle = warps[:, rows : warps.shape[1] - rows, columns : warps.shape[2] - columns]
    return warps - middle.mean((1, 2), keepdim=True)


def deformed(field: Tensor, warp: Tensor) -> Tensor:
    """Every frame of a decoder's output under one warp, with no gap where it pulls from outside."""
    warps = warp.to(field.device).expand(len(field), -1, -1, -1)
    return F.grid_sample(field, warps, mode="nearest", padding_mode="border", align_corners=False)
