"""The classifiers that `usefulness.py` trains afresh. None was tuned on generated clips."""

from typing import NamedTuple

import snntorch
import torch
import torch.nn.functional as F
from torch import nn

from evsynth.quality.classifier import Classifier
from evsynth.quality.settings import ClassifierSpec
from evsynth.training.settings import Augmentation
from evsynth.workspace.settings import ClassifierSettings


class Spiking(nn.Module):
    """(runs, 2 · bins, height, width) to the last layer's spike rates, through convolutions of snnTorch's
    leaky integrate-and-fire neurons. Each of `layers` is (kernel, stride, padding, channels)."""

    def __init__(self, layers):
        super().__init__()
        self.layers, inputs = layers, [2, *(layer[3] for layer in layers)]
        # Products with patches: torch's own convolution is several times as slow on so few channels.
        self.synapses = nn.ModuleList(
            nn.Sequential(nn.Linear(before * kernel**2, after, bias=False), nn.BatchNorm1d(after))
            for before, (kernel, _, _, after) in zip(inputs, layers, strict=False)
        )
        self.neurons = nn.ModuleList(snntorch.Leaky(beta=0.9 if n else 0.8) for n in range(len(layers)))

    def forward(self, counts):
        x = counts.unflatten(1, (-1, 2)).permute(1, 0, 3, 4, 2)
        for (kernel, stride, pad, _), synapses, neurons in zip(
            self.layers, self.synapses, self.neurons, strict=True
        ):
            x = F.pad(x, [0, 0, *[pad] * 4])
            if kernel < x.shape[2]:
                x = x.unfold(2, kernel, stride).unfold(3, kernel, stride).flatten(4)
            else:
                x = x.flatten(2)[:, :, None, None]
            currents = synapses(x.flatten(0, -2)).view(*x.shape[:4], -1).unbind()
            potential, spikes = torch.zeros_like(currents[0]), []
            for current in currents:
                spike, potential = neurons(current, potential)
                spikes.append(spike)
            x = torch.stack(spikes)
        return 4 * x.mean((0, 2, 3))


def spiking(*layers):
    def make(spec, sensor, classes):
        classifier = Classifier(spec, sensor, classes)
        classifier.features = Spiking(layers)
        return classifier

    return make


def placeless(spec, sensor, classes):
    """The gate's kind of classifier with a mean over the picture, since performers stand anywhere."""
    classifier, inner, outer = Classifier(spec, sensor, classes), 3 * spec.width, 4 * spec.width
    last = nn.Conv2d(inner, outer, 3, padding=1, bias=False), nn.BatchNorm2d(outer), nn.ReLU()
    classifier.features = nn.Sequential(
        *classifier.features[:4], *last, nn.AdaptiveAvgPool2d(1), nn.Flatten()
    )
    return classifier


class Judge(NamedTuple):
    make: object
    training: ClassifierSettings
    strong: Augmentation


def _fit(steps, batch_size, optimiser="muon", learning_rate=0.004, **network):
    return ClassifierSettings(
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        optimiser=optimiser,
        runs=1,
        network=ClassifierSpec(**network),
    )


DIGITS = Augmentation(
    shift=0.08, stretch=0.3, rotation=20.0, bend=0.0, dropped=0.6, time_warp=0.1, mixing=0.05
)
GESTURES = DIGITS.model_copy(update={"shift": 0.15, "stretch": 0.25, "rotation": 10.0})
JUDGES = {
    "digits": {
        "frames": Judge(Classifier, _fit(1500, 32, step_us=50_000, frames=6, width=16), DIGITS),
        "spiking": Judge(
            spiking((5, 2, 2, 8), (9, 1, 0, 128)),
            _fit(400, 24, "adamw", 0.005, step_us=6000, frames=50, side=17),
            DIGITS,
        ),
    },
    "gestures": {
        "frames": Judge(placeless, _fit(600, 32, step_us=100_000, frames=6, width=16, side=32), GESTURES),
        "spiking": Judge(
            spiking((5, 2, 2, 12), (3, 2, 1, 32), (3, 2, 1, 64)),
            _fit(300, 12, step_us=8000, frames=50, width=16, side=22),
            GESTURES,
        ),
    },
}
