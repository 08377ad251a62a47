"""How each network is trained, by its name."""

from collections.abc import Callable, Sequence

from evsynth.formats.dataset import Dataset
from evsynth.models.parts import AnyClassifier, Codec
from evsynth.settings.schema import Augmentation, AutoencoderTraining, ClassifierFit
from evsynth.training.autoencoder import train_codec
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.classifier import train_classifier
from evsynth.training.loop import Run
from evsynth.training.paper.autoencoder import train_sparse_codec
from evsynth.training.paper.classifier import train_encoder_classifier

TRAINERS: dict[str, Callable[..., list[CurvePoint]]] = {
    "poisson": train_codec,
    "poisson-grid": train_codec,
    "sparse": train_sparse_codec,
    "convolutional": train_classifier,
    "encoder": train_encoder_classifier,
}


def fit(
    network: Codec | AnyClassifier,
    clips: Dataset | Sequence[Dataset],
    settings: AutoencoderTraining | ClassifierFit,
    augmentation: Augmentation,
    run: Run,
) -> list[CurvePoint]:
    """A codec learns from one dataset, and a classifier from several."""
    return TRAINERS[network.spec.name](network, clips, settings, augmentation, run)
