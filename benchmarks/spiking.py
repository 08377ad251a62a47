"""A spiking classifier, of snnTorch's leaky integrate-and-fire neurons, which sees every bin in turn."""

import snntorch
import torch
import torch.nn.functional as F
from torch import nn

from evsynth.models.classifier import Classifier

CELLS, KERNEL = 9, 5


class Spiking(nn.Module):
    """(runs, 2 · bins, height, width) to the last layer's spike rates."""

    def __init__(self, size, width):
        super().__init__()
        self.stride = -(-max(size) // CELLS)
        cells = -(-size.width // self.stride) * -(-size.height // self.stride)
        # A convolution, as a product with patches: torch's own is several times as slow on two channels.
        self.near = nn.Sequential(
            nn.Linear(2 * KERNEL**2, width // 4, bias=False), nn.BatchNorm1d(width // 4)
        )
        self.dense = nn.Sequential(
            nn.Linear(width // 4 * cells, 4 * width, bias=False), nn.BatchNorm1d(4 * width)
        )
        self.neurons = nn.ModuleList(snntorch.Leaky(beta=beta) for beta in (0.8, 0.9))

    def forward(self, counts):
        x = F.pad(counts.unflatten(1, (-1, 2)).transpose(0, 1), [KERNEL // 2] * 4)
        x = (
            x.unfold(3, KERNEL, self.stride)
            .unfold(4, KERNEL, self.stride)
            .permute(0, 1, 3, 4, 2, 5, 6)
            .flatten(4)
        )
        for synapses, neurons in zip((self.near, self.dense), self.neurons, strict=True):
            currents = synapses(x.flatten(0, -2)).view(*x.shape[:2], -1).unbind()
            potential, spikes = torch.zeros_like(currents[0]), []
            for current in currents:
                spike, potential = neurons(current, potential)
                spikes.append(spike)
            x = torch.stack(spikes)
        return 4 * x.mean(0)


class SpikingClassifier(Classifier):
    def __init__(self, spec, sensor, classes):
        super().__init__(spec, sensor, classes)
        self.features = Spiking(self.size, spec.width)
