"""The networks by the names that the settings and `config.json` give them, and how each learns and samples.

This is the one place that chooses between the default networks and the paper's.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from evsynth.events.clip import Sensor
from evsynth.latent import flow
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.denoiser import Denoiser
from evsynth.latent.grid_denoiser import GridDenoiser
from evsynth.latent.paper import ddim
from evsynth.latent.paper.autoencoder import SparseCodec
from evsynth.latent.paper.autoencoder_training import train_sparse_codec
from evsynth.latent.paper.classifier import EncoderClassifier
from evsynth.latent.paper.classifier_training import train_encoder_classifier
from evsynth.latent.paper.settings import UNetSpec
from evsynth.latent.paper.unet import UNet
from evsynth.latent.paper.unet_training import unet_phase
from evsynth.latent.reader import Reader
from evsynth.latent.settings import AnyClassifierSpec, AnyCodecSpec, AnyDenoiserSpec, DenoiserSpec
from evsynth.latent.training.codec import train_codec
from evsynth.latent.training.denoiser import denoiser_phase
from evsynth.quality.classifier import Classifier
from evsynth.quality.classifier_training import train_classifier
from evsynth.training.curves import CurvePoint
from evsynth.training.phase import Phase

Codec = PoissonCodec | SparseCodec
AnyDenoiser = Denoiser | UNet
AnyClassifier = Classifier | EncoderClassifier


class Trainable(NamedTuple):
    """A kind of codec or classifier."""

    build: Callable[..., Any]
    train: Callable[..., list[CurvePoint]]
    """Takes the network, its clips, its settings, the augmentation and a `Run`."""


class DenoiserKind(NamedTuple):
    build: Callable[..., AnyDenoiser]
    """Takes its sizes, the codec and the reader."""
    phase: Callable[..., Phase]
    """Takes the network, the codec and a `Lesson`."""
    conditions: Callable[..., Tensor]
    """Takes the network, the text encoder, and each prompt's text, label and traits."""
    block_size: Callable[..., int]
    """Takes the network and the latents in a clip."""
    sample: Callable[..., Tensor]
    """Takes the network, its settings, each clip's condition and generator, and the latents in a clip."""


def _transformer(spec: DenoiserSpec, codec: Codec, reader: Reader) -> Denoiser:
    if len(codec.latent_shape) > 1:
        return GridDenoiser(spec, codec.latent_shape, len(reader.classes), reader.traits)
    return Denoiser(spec, codec.spec.latent_size, len(reader.classes), reader.traits)


def _unet(spec: UNetSpec, codec: Codec, reader: Reader) -> UNet:
    """It reads the text model's last states, which are half of what the reader reads."""
    return UNet(spec, codec.latent_shape, reader.spec.text_size // 2)


CODECS = {
    "poisson": Trainable(PoissonCodec, train_codec),
    "poisson-grid": Trainable(PoissonCodec, train_codec),
    "sparse": Trainable(SparseCodec, train_sparse_codec),
}
DENOISERS = {
    "transformer": DenoiserKind(_transformer, denoiser_phase, flow.conditions, flow.block_size, flow.latents),
    "unet": DenoiserKind(_unet, unet_phase, ddim.conditions, ddim.block_size, ddim.latents),
}
CLASSIFIERS = {
    "convolutional": Trainable(Classifier, train_classifier),
    "encoder": Trainable(EncoderClassifier, train_encoder_classifier),
}


def new_codec(spec: AnyCodecSpec, sensor: Sensor) -> Codec:
    return CODECS[spec.name].build(spec, sensor)


def new_denoiser(spec: AnyDenoiserSpec, codec: Codec, reader: Reader) -> AnyDenoiser:
    return DENOISERS[spec.name].build(spec, codec, reader)


def new_classifier(spec: AnyClassifierSpec, sensor: Sensor, classes: Sequence[str]) -> AnyClassifier:
    return CLASSIFIERS[spec.name].build(spec, sensor, classes)
