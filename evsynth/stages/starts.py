"""The model that a training stage starts from."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.lineage import Provenance
from evsynth.models.config import CONFIG, SHIPPED, ModelConfig, read_config
from evsynth.settings.networks import kind_of
from evsynth.settings.schema import Settings, Training
from evsynth.workspace import Workspace

PART = {"autoencoder": "codec", "diffusion": "denoiser", "classifier": "classifier"}


def start_folder(workspace: Workspace, training: Training) -> Path | None:
    if training.start == "scratch":
        return None
    return SHIPPED if training.start == "shipped" else workspace.named(training.start)


def start_config(workspace: Workspace, name: str, training: Training) -> ModelConfig | None:
    folder = start_folder(workspace, training)
    if folder is None:
        return None
    if folder.resolve().is_relative_to(workspace.data):
        raise UserError(f"{name}.start lies in data/, which a build overwrites. Copy that model elsewhere.")
    try:
        config = read_config(folder)
    except UserError as error:
        raise UserError(f"{name}.start: {error}") from error
    if getattr(config.parts, PART[name]) is None:
        raise UserError(f"{name}.start: {folder} holds no {PART[name]}. Name a model that does.")
    return config


def start_provenances(workspace: Workspace, settings: Settings, names: Iterable[str]) -> list[Provenance]:
    """Of the starts that are there. A trained model generates without its own."""
    folders = (start_folder(workspace, settings.starts()[name]) for name in names)
    return [read_config(folder).provenance for folder in folders if folder and (folder / CONFIG).is_file()]


def check_starts(workspace: Workspace, settings: Settings, sensor: Sensor, classes: Sequence[str]) -> None:
    """Zero steps copy a start, which is right only for the sensor and the classes that it was trained for."""
    kinds = {}
    for name, training in settings.starts().items():
        config = start_config(workspace, name, training)
        kinds[name] = kind_of(getattr(config.parts, PART[name]) if config else training.network)
        if config is None:
            if not training.steps:
                raise UserError(f"{name}.steps is 0, but {name}.start is scratch. Give it steps, or a start.")
            continue
        # A codec knows no classes.
        unknown = [one for one in classes if one not in config.classes and name != "autoencoder"]
        if not training.steps and (unknown or Sensor(*config.sensor) != sensor):
            gap = f"class {', '.join(map(repr, unknown))}" if unknown else f"a {sensor} sensor"
            raise UserError(f"{name}.steps is 0, but its start was not trained for {gap}. Give it steps.")
    if kinds["autoencoder"] != kinds["diffusion"]:
        raise UserError(
            "The sparse autoencoder and the unet work only with each other. Change autoencoder.network.name "
            "or diffusion.network.name, or the start that brings the one."
        )
    if settings.autoencoder.steps and not settings.diffusion.steps:
        raise UserError(
            "diffusion.steps is 0, but the autoencoder trains, which changes its latents. Give it steps."
        )
