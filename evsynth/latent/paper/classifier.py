"""The autoencoder's encoder, trained afresh to recognise classes."""

from collections.abc import Sequence

from torch import Tensor, nn

from evsynth.events.clip import Clip, Sensor
from evsynth.events.patches import active_patches
from evsynth.latent.paper.autoencoder import Encoder
from evsynth.latent.paper.settings import EncoderClassifierSpec
from evsynth.quality.classifier import Recogniser, pooled


class EncoderClassifier(Recogniser):
    """Each frame's latent, their mean and maximum over time, and three dense layers."""

    def __init__(self, spec: EncoderClassifierSpec, sensor: Sensor, classes: Sequence[str]) -> None:
        super().__init__(sensor, classes)
        self.spec, self.encoder, size = spec, Encoder(spec, sensor), spec.latent_size
        self.dense = nn.Sequential(nn.Linear(2 * size, size), nn.GELU(), nn.Linear(size, size))
        self.head = nn.Sequential(nn.GELU(), nn.Linear(size, len(classes)))

    def inputs(self, clip: Clip) -> Tensor:
        return self.encoder.grids(active_patches(clip), self.encoder.last)

    def forward(self, counts: Tensor, lengths: Tensor) -> Tensor:
        return self.head(self.dense(pooled(self.encoder(counts), lengths))).float()
