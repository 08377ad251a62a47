"""The gate: which candidates may enter a dataset."""

from dataclasses import replace
from typing import Literal

import torch

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.lineage import has_recordings
from evsynth.quality.classifier import Recogniser
from evsynth.quality.copies import CopyDetector
from evsynth.quality.settings import GateSettings
from evsynth.quality.sketches import Sketch

Reason = Literal["empty", "saturated", "copy", "wrong class", "unsure", "duplicate"]


class Gate:
    """The checks that need one clip alone."""

    def __init__(
        self, classifier: Recogniser, real: Dataset, duration_us: int, settings: GateSettings
    ) -> None:
        self.classifier, self.settings = classifier, settings
        self.copies, self.has_recordings = CopyDetector(real, duration_us), has_recordings(real.provenance)
        counts = [row.n_events * duration_us / row.duration_us for row in real.split("train")]
        self.min_events = max(1, settings.min_rate * min(counts))
        self.max_events = settings.max_rate * max(counts)

    def judge(self, row: Row, clip: Clip, published: Clip) -> Row:
        """The row with what the gate finds, and with a `reason` if it refuses the clip.

        Noise can bring a clip nearer to a recording, so its `published` form must be no copy either.
        """
        classes, chances = self.classifier.classes, self.classifier.probabilities(clip)
        predicted = classes[int(chances.argmax())]
        confidence = float(chances[classes.index(row.class_name)])
        forms = [clip, published] if self.has_recordings else [clip]
        nearest_clip, copy_distance = self.copies.nearest(*forms)
        faults: dict[Reason, bool] = {
            "empty": len(clip) < self.min_events,
            "saturated": len(clip) > self.max_events,
            "copy": copy_distance < 1,
            "wrong class": self.settings.check_class and predicted != row.class_name,
            "unsure": self.settings.check_class and confidence < self.settings.min_confidence,
        }
        return replace(
            row,
            reason=next((reason for reason, found in faults.items() if found), None),
            predicted_class=predicted,
            confidence=confidence,
            nearest_clip=nearest_clip,
            copy_distance=copy_distance,
        )


class Duplicates:
    """The check that needs the clips accepted so far: is this one of them again, with new timestamps?

    Only the last `remembered` count, so that a clip costs no more in a huge class than in a large one.
    """

    def __init__(self, margin: float, remembered: int = 10_000) -> None:
        self.margin, self.remembered, self._count = margin, remembered, 0
        self._vectors, self._noises = torch.empty(0, 0), torch.empty(0)

    def __len__(self) -> int:
        return self._count

    def holds(self, sketch: Sketch) -> bool:
        if not self._count:
            return False
        squared = 2 - 2 * self._vectors[: self._count] @ sketch.vector
        return bool((squared <= self.margin**2 * (self._noises[: self._count] + sketch.noise) + 1e-5).any())

    def add(self, sketch: Sketch) -> None:
        place = self._count % self.remembered
        if place == len(self._noises):
            self._vectors.resize_(min(2 * place + 64, self.remembered), len(sketch.vector))
            self._noises.resize_(len(self._vectors))
        self._vectors[place], self._noises[place] = sketch
        self._count += 1
