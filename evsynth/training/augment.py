"""Batches of count frames, built and augmented on the device that trains.

Events travel there as voxel numbers, which is far less than frames. No warp mirrors, since a mirror can
change a label.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.events.clip import Clip, Sensor
from evsynth.events.frames import voxels
from evsynth.settings.networks import FrameSpec
from evsynth.settings.schema import Augmentation

WAVES = 5


def packed(clips: Sequence[Clip], spec: FrameSpec, size: Sensor) -> list[Tensor]:
    """The voxel of every event, with clips of whole spans laid end to end, and the spans of each clip."""
    spans = np.array([clip.duration_us // spec.span_us for clip in clips])
    firsts = (np.cumsum(spans) - spans) * spec.frames
    places = [voxels(clip, spec.step_us, size, first) for clip, first in zip(clips, firsts, strict=True)]
    return [torch.from_numpy(np.concatenate(places)), torch.from_numpy(spans)]


def unpacked(places: Tensor, spans: int, spec: FrameSpec, size: Sensor) -> Tensor:
    """Counts: (spans, 2 · frames, height, width)."""
    counts = torch.zeros(spans, 2 * spec.frames, size.height, size.width, device=places.device)
    counts.view(-1).index_add_(0, places, counts.new_ones(1).expand(len(places)))
    return counts


def random_warps(count: int, size: Sensor, augmentation: Augmentation, device: torch.device) -> Tensor:
    """For each cell of each warp, the place that it takes its counts from: (count, height, width, 2)."""
    angle, along_x, along_y, shear, *offset = 2 * torch.rand(6, count, 1, 1, device=device) - 1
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
        weights = torch.randn(2, count, WAVES, WAVES, device=device) * 2 * augmentation.bend / WAVES
        places = places + down @ weights @ across.T
    return 2 * places.permute(1, 2, 3, 0)


def warped(counts: Tensor, warps: Tensor) -> Tensor:
    """Pulling whole cells keeps each one's counts as the sensor made them; pushing would leave gaps."""
    return F.grid_sample(counts, warps, mode="nearest", align_corners=False)


def with_noise(counts: Tensor, levels: Tensor, most: float) -> Tensor:
    """Add uniform events to each span: `most` times its level, on average."""
    if not most:
        return counts
    places = torch.randint(counts[0].numel(), (len(counts), math.ceil(most)), device=counts.device)
    fired = torch.rand(places.shape, device=counts.device) < levels[:, None] * most / places.shape[1]
    return counts.flatten(1).scatter_add(1, places, fired.float()).view_as(counts)


def noise_events(augmentation: Augmentation, sensor: Sensor, spec: FrameSpec) -> float:
    """The most that `augmentation` adds to a span."""
    return augmentation.noise_hz * sensor.width * sensor.height * spec.span_us / 1e6
