"""The classifier behind the gate and the evaluation."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from evsynth.events.clip import Clip, Sensor
from evsynth.events.frames import fit_within, stacked_frames
from evsynth.quality.settings import ClassifierSpec
from evsynth.training.device import device_of


def _layer(inputs: int, outputs: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


def pooled(features: Tensor, lengths: Tensor) -> Tensor:
    """Each clip's mean and maximum over time."""
    return torch.stack([torch.cat([own.mean(0), own.amax(0)]) for own in features.split(lengths.tolist())])


class Recogniser(nn.Module):
    """Called on clips' `inputs` end to end, and the length of each, it gives their logits."""

    def __init__(self, sensor: Sensor, classes: Sequence[str]) -> None:
        super().__init__()
        self.sensor, self.classes = sensor, list(classes)

    def inputs(self, clip: Clip) -> Tensor:
        raise NotImplementedError

    @torch.no_grad()
    def probabilities(self, clip: Clip) -> NDArray[np.float32]:
        counts = self.inputs(clip).to(device_of(self))
        return self(counts, torch.tensor([len(counts)]))[0].softmax(0).cpu().numpy()

    def recognise(self, clip: Clip) -> str:
        return self.classes[int(self.probabilities(clip).argmax())]


class Classifier(Recogniser):
    """Convolutions over each run of frames, then the mean and the maximum over time: any length will do."""

    def __init__(self, spec: ClassifierSpec, sensor: Sensor, classes: Sequence[str]) -> None:
        super().__init__(sensor, classes)
        self.spec, self.size = spec, fit_within(sensor, spec.side)
        width = spec.width
        rows, columns = self.cells = -(-self.size.height // 8), -(-self.size.width // 8)
        self.features = nn.Sequential(
            _layer(2 * spec.frames, width, 2),
            _layer(width, 2 * width, 2),
            _layer(2 * width, 2 * width, 1),
            _layer(2 * width, 3 * width, 2),
            nn.Flatten(),
            nn.Linear(3 * width * rows * columns, 4 * width),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Dropout(0.2), nn.Linear(8 * width, len(classes)))

    def inputs(self, clip: Clip) -> Tensor:
        """(runs, 2 · frames, height, width). A last run that is mostly past the clip's end is left out."""
        runs = max(1, round(clip.duration_us / self.spec.span_us))
        counts = stacked_frames(clip, self.spec.step_us, self.spec.frames, self.size)
        return torch.from_numpy(counts[:runs])

    def forward(self, counts: Tensor, lengths: Tensor) -> Tensor:
        features = self.features(counts.log1p().contiguous(memory_format=torch.channels_last))
        return self.head(pooled(features, lengths)).float()
