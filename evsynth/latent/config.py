"""Model format 1: `config.json`, which says what the safetensors files beside it hold."""

import json
import shutil
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evsynth.errors import UserError
from evsynth.files import PACKAGE, sha256
from evsynth.latent.settings import AnyClassifierSpec, AnyCodecSpec, AnyDenoiserSpec, ReaderSpec
from evsynth.sections import Section
from evsynth.text.settings import TextModel

FORMAT = 1
CONFIG = "config.json"
SHIPPED = PACKAGE / "weights"


class Parts(Section):
    """The networks in a folder. Each one's weights are in `<part>.safetensors`."""

    codec: AnyCodecSpec | None = None
    reader: ReaderSpec | None = None
    denoiser: AnyDenoiserSpec | None = None
    classifier: AnyClassifierSpec | None = None


class ModelConfig(Section):
    format: int = FORMAT
    sensor: tuple[int, int]
    classes: list[str]
    traits: dict[str, list[str]] | None = None
    parts: Parts
    latent_scale: float | None = None
    regularity: float | None = None
    intervals: list[list[float]] | None = None
    clock: list[float] | None = None
    noise_hz: list[float] | None = None
    text_model: TextModel | None = None
    provenance: dict[str, Any]


def read_config(folder: Path) -> ModelConfig:
    path = folder / CONFIG
    if not path.is_file():
        raise UserError(f"{folder} holds no model: it has no {CONFIG}. Train it with `dvc repro`.")
    try:
        version = json.loads(path.read_bytes())["format"]
        if version > FORMAT:
            raise UserError(
                f"{path} has model format {version}, and this evsynth reads {FORMAT}. Upgrade evsynth."
            )
        return ModelConfig.model_validate_json(path.read_bytes())
    except (ValidationError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise UserError(
            f"{path} is damaged, or from a newer evsynth. Restore it, or upgrade.\n{error}"
        ) from error


def weights_file(folder: Path, part: str) -> Path:
    return folder / f"{part}.safetensors"


def weight_hashes(folder: Path) -> dict[str, str]:
    return {part: sha256(weights_file(folder, part)) for part, spec in read_config(folder).parts if spec}


def copy_model(source: Path, target: Path) -> None:
    parts = [part for part, spec in read_config(source).parts if spec]
    for path in [source / CONFIG, *(weights_file(source, part) for part in parts)]:
        shutil.copyfile(path, target / path.name)
