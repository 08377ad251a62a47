"""Copies of training clips.

A clip is a copy when, on sketches and over small shifts, it lies nearer to a training clip than 98% of
distinct training clips lie to their own nearest neighbour. New timestamps do not make a new clip, so the
threshold never falls below the distance that drawing a training clip's events afresh would put between
the two.
"""

from dataclasses import replace
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.quality.sketches import MAX_SHIFT, Sketcher, distance

QUANTILE = 0.02
CALIBRATION_CLIPS, NEIGHBOURS = 1000, 64
SAME_SHARE = 0.5
"""Two training clips are one recording if they lie nearer than this share of the usual distance."""
ROUNDING = 3e-3
"""What single precision leaves of the distance between a clip and itself."""
LONE_THRESHOLD = 0.33
"""For clips that are all one recording. It is about what real digits give."""


class CopyDetector:
    def __init__(self, real: Dataset, duration_us: int) -> None:
        """Prepare to judge clips of `duration_us` against all that the generator has trained on."""
        rows = real.split("train", "pretrain")
        self.sketcher = Sketcher(min(duration_us, int(np.quantile([row.duration_us for row in rows], 0.1))))
        stretches = [self.sketcher.stretches(real.clip(row)) for row in rows]
        self.references = torch.cat(stretches)
        self.owners = torch.tensor(
            [row.clip_id for row, own in zip(rows, stretches, strict=True) for _ in own]
        )
        calibrating = rows[:: -(-len(rows) // CALIBRATION_CLIPS)]
        self.threshold = _threshold([self._neighbours(real.clip(row), row) for row in calibrating])

    def nearest(self, *forms: Clip) -> tuple[int, float]:
        """The training clip that is nearest to any form of a clip, and its distance over the threshold: under
        1 is a copy."""
        found = []
        for clip in forms:
            least, index = self._distances(clip).min(0)
            found.append((int(self.owners[index]), float(least) / max(self.threshold, self._noise(clip))))
        return min(found, key=itemgetter(1))

    def is_copy(self, clip: Clip) -> bool:
        return self.nearest(clip)[1] < 1

    def judge(self, row: Row, *forms: Clip) -> Row:
        """The row with its distance, and with a `reason` if any form of its clip is a copy."""
        row = replace(row, copy_distance=self.nearest(*forms)[1])
        return replace(row, reason="copy") if row.is_copy else row

    def _neighbours(self, clip: Clip, row: Row) -> Tensor:
        """The least distances to other training clips, but for those that are this one within its noise."""
        distances = self._distances(clip)
        same = torch.isin(self.owners, self.owners[distances <= self._noise(clip)])
        others = distances[~same & (self.owners != row.clip_id)]
        return others.topk(min(NEIGHBOURS, len(others)), largest=False).values

    def _noise(self, clip: Clip) -> float:
        return max(self.sketcher.sketch(clip).noise ** 0.5, ROUNDING)

    def _distances(self, clip: Clip) -> Tensor:
        return distance((self.sketcher.stretches(clip, MAX_SHIFT) @ self.references.T).amax(0))


def _threshold(neighbours: list[Tensor]) -> float:
    """From each clip's rising distances. A twin that was trimmed or thinned is nearest, so the usual distance
    is taken to the second."""
    if not (neighbours := [own for own in neighbours if len(own)]):
        return LONE_THRESHOLD
    same = SAME_SHARE * float(np.median([float(own[:2].max()) for own in neighbours]))
    nearest = [float(distinct[0]) for own in neighbours if len(distinct := own[own >= same])]
    return float(np.quantile(nearest, QUANTILE))
