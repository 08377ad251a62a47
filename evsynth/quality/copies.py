"""Copies of training clips.

A clip is a copy when, on sketches and over small shifts, it lies nearer to a training clip than 98% of
training clips lie to their own nearest neighbour. New timestamps do not make a new clip, so the threshold
never falls below the distance that drawing a training clip's events afresh would put between the two.
"""

import numpy as np
import torch
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.quality.sketches import MAX_SHIFT, Sketcher, distance

QUANTILE = 0.02
CALIBRATION_CLIPS = 1000


class CopyDetector:
    def __init__(self, real: Dataset, duration_us: int) -> None:
        """Prepare to judge clips of `duration_us` against all that the generator has trained on."""
        rows = real.split("train", "pretrain")
        self.sketcher = Sketcher(
            min(duration_us, int(np.quantile([row["duration_us"] for row in rows], 0.1)))
        )
        stretches = [self.sketcher.stretches(real.clip(row)) for row in rows]
        self.references = torch.cat(stretches)
        self.owners = torch.tensor(
            [row["clip_id"] for row, own in zip(rows, stretches, strict=True) for _ in own]
        )
        others = (
            self._distances(real.clip(row))[self.owners != row["clip_id"]]
            for row in rows[:: -(-len(rows) // CALIBRATION_CLIPS)]
        )
        self.threshold = float(np.quantile([float(d.min()) if len(d) else 0 for d in others], QUANTILE))

    def nearest(self, clip: Clip) -> tuple[int, float]:
        """The nearest training clip's id, and its distance over the threshold: under 1 is a copy."""
        least, index = self._distances(clip).min(0)
        threshold = max(self.threshold, self.sketcher.sketch(clip).noise ** 0.5, 1e-3)
        return int(self.owners[index]), float(least) / threshold

    def _distances(self, clip: Clip) -> Tensor:
        return distance((self.sketcher.stretches(clip, MAX_SHIFT) @ self.references.T).amax(0))
