"""Batches of count frames, built and augmented on the device that trains.

Events travel there as voxel numbers, which is far less than frames.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from evsynth.events.clip import Clip, Sensor
from evsynth.events.frames import voxels
from evsynth.training.settings import Augmentation, FrameSpec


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
