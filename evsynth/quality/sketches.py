"""Coarse, normalised count frames, on which one clip is compared with another."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.events.frames import fit_within, to_frames

SLICES = 4
FINE_SIDE = 48
CELL = 3
MAX_SHIFT = 2


class Sketch(NamedTuple):
    vector: Tensor
    """Counts in `SLICES` frames of cells, at unit length."""
    noise: float
    """The squared distance that Poisson noise alone puts between `vector` and the rate behind it."""


@dataclass(frozen=True)
class Sketcher:
    """Sketches stretches of `span_us`. A longer clip gives several, which overlap by half."""

    span_us: int

    def sketch(self, clip: Clip) -> Sketch:
        """The clip's first stretch."""
        counts = self._cells(self._fine(clip, 0), 0)[0]
        energy = counts.square().sum().clamp(min=1)
        return Sketch(counts / energy.sqrt(), float(counts.sum() / energy))

    def stretches(self, clip: Clip, max_shift: int = 0) -> Tensor:
        """Unit vectors for every stretch of the clip, under every shift of up to `max_shift` fine cells."""
        starts = range(0, max(clip.duration_us - self.span_us, 0) + 1, -(-self.span_us // 2))
        return F.normalize(
            torch.cat([self._cells(self._fine(clip, start), max_shift) for start in starts]), dim=1
        )

    def _fine(self, clip: Clip, start_us: int) -> Tensor:
        step_us = -(-self.span_us // SLICES)
        counts = to_frames(
            clip.window(start_us, SLICES * step_us), step_us, fit_within(clip.sensor, FINE_SIDE)
        )
        return torch.from_numpy(counts)

    @staticmethod
    def _cells(fine: Tensor, max_shift: int) -> Tensor:
        rows, columns = (CELL * int(np.ceil(side / CELL)) for side in fine.shape[2:])
        padded = F.pad(fine, (max_shift, max_shift + CELL, max_shift, max_shift + CELL))
        sums = F.avg_pool2d(padded, CELL, stride=1, divisor_override=1)
        shifts = product(range(2 * max_shift + 1), repeat=2)
        return torch.stack(
            [sums[..., y : y + rows : CELL, x : x + columns : CELL].flatten() for y, x in shifts]
        )


def distance(similarity: Tensor) -> Tensor:
    """The distance between unit vectors, from their dot product."""
    return (2 - 2 * similarity).clamp(min=0).sqrt()
