"""Saving and loading a model's folder. Loading needs nothing but the folder."""

from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.latent.config import CONFIG, ModelConfig, Parts, read_config, weight_hashes, weights_file
from evsynth.latent.parts import AnyClassifier, AnyDenoiser, Codec, new_classifier, new_codec, new_denoiser
from evsynth.latent.reader import Reader
from evsynth.lineage import further_sources
from evsynth.text.settings import TextModel

Network = TypeVar("Network", bound=nn.Module)
Value = TypeVar("Value")
OPTIONAL_FITS = ("intervals", "noise_hz")


class Model:
    """A model's folder. Each network is loaded on first use, on the CPU and ready for inference."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.config = folder, read_config(folder)
        self.sensor, self.classes = Sensor(*self.config.sensor), self.config.classes

    @cached_property
    def codec(self) -> Codec:
        codec = new_codec(self._needed(self.config.parts.codec, "codec"), self.sensor)
        for key in codec.FITTED:
            if key not in OPTIONAL_FITS:
                self._needed(getattr(self.config, key), key.replace("_", " "))
        for key, value in self.config.model_dump(include=set(codec.FITTED), exclude_none=True).items():
            setattr(codec, key, value)
        return self._loaded("codec", codec)

    @cached_property
    def reader(self) -> Reader:
        spec = self._needed(self.config.parts.reader, "reader")
        return self._loaded("reader", Reader(spec, self.classes, self._needed(self.config.traits, "traits")))

    @cached_property
    def denoiser(self) -> AnyDenoiser:
        spec = self._needed(self.config.parts.denoiser, "denoiser")
        return self._loaded("denoiser", new_denoiser(spec, self.codec, self.reader))

    @cached_property
    def classifier(self) -> AnyClassifier:
        spec = self._needed(self.config.parts.classifier, "classifier")
        return self._loaded("classifier", new_classifier(spec, self.sensor, self.classes))

    @property
    def text_model(self) -> TextModel:
        return self._needed(self.config.text_model, "text model")

    def hashes(self) -> dict[str, str]:
        return weight_hashes(self.folder)

    def credentials(self) -> dict[str, Any]:
        """What a dataset records of the generator that made it. A local text model's path stays here."""
        text = self.text_model if self.text_model.revision else TextModel(name="a local model")
        source = self.config.provenance.get("source")
        further = further_sources([self.config.provenance])
        return {"source": source, **further, "text_model": text.model_dump(), "models": self.hashes()}

    def _needed(self, value: Value | None, name: str) -> Value:
        if value is None:
            raise UserError(f"The model in {self.folder} has no {name}. Name one that does.")
        return value

    def _loaded(self, part: str, network: Network) -> Network:
        path = weights_file(self.folder, part)
        try:
            network.load_state_dict(load_file(path))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise UserError(
                f"{path} is missing or damaged. Restore it with `dvc checkout`. ({error})"
            ) from error
        return network.eval()


def save_model(
    folder: Path,
    networks: dict[str, Any],
    sensor: Sensor,
    classes: list[str],
    provenance: dict[str, Any],
    text_model: TextModel | None = None,
) -> None:
    """Write `networks`, keyed by their names in `Parts`, into an empty folder."""
    codec = networks.get("codec")
    config = ModelConfig(
        sensor=(sensor.width, sensor.height),
        classes=classes,
        traits=dict(networks["reader"].traits) if "reader" in networks else None,
        parts=Parts(**{part: network.spec for part, network in networks.items()}),
        text_model=text_model,
        provenance=provenance,
        **({key: getattr(codec, key) for key in codec.FITTED} if codec else {}),
    )
    for part, network in networks.items():
        weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
        weights_file(folder, part).write_bytes(save(weights))
    (folder / CONFIG).write_text(config.model_dump_json(indent=2, exclude_none=True) + "\n", "utf-8")
