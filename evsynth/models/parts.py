"""The networks that go by each name in the settings and in `config.json`."""

from collections.abc import Sequence

from evsynth.events.clip import Sensor
from evsynth.models.classifier import Classifier
from evsynth.models.codec import PoissonCodec
from evsynth.models.denoiser import Denoiser
from evsynth.models.grid_denoiser import GridDenoiser
from evsynth.models.paper.autoencoder import SparseCodec
from evsynth.models.paper.classifier import EncoderClassifier
from evsynth.models.paper.unet import UNet
from evsynth.models.reader import Reader
from evsynth.settings.networks import AnyClassifierSpec, AnyCodecSpec, AnyDenoiserSpec

Codec = PoissonCodec | SparseCodec
AnyDenoiser = Denoiser | UNet
AnyClassifier = Classifier | EncoderClassifier


def new_codec(spec: AnyCodecSpec, sensor: Sensor) -> Codec:
    return SparseCodec(spec, sensor) if spec.name == "sparse" else PoissonCodec(spec, sensor)


def new_denoiser(spec: AnyDenoiserSpec, codec: Codec, reader: Reader) -> AnyDenoiser:
    """The kind that suits the codec's latents, for what the reader reads."""
    if spec.name == "unet":
        return UNet(spec, codec.latent_shape, reader.spec.text_size // 2)
    if len(codec.latent_shape) > 1:
        return GridDenoiser(spec, codec.latent_shape, len(reader.classes), reader.traits)
    return Denoiser(spec, codec.spec.latent_size, len(reader.classes), reader.traits)


def new_classifier(spec: AnyClassifierSpec, sensor: Sensor, classes: Sequence[str]) -> AnyClassifier:
    if spec.name == "encoder":
        return EncoderClassifier(spec, sensor, classes)
    return Classifier(spec, sensor, classes)
