"""The model that a training stage starts from."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.files import new_folder
from evsynth.latent.config import CONFIG, SHIPPED, ModelConfig, copy_model, read_config, weight_hashes
from evsynth.latent.settings import kind_of
from evsynth.lineage import Provenance
from evsynth.training.curves import write_curve
from evsynth.training.settings import SCRATCH, SHIPPED_START, Training
from evsynth.workspace import Workspace
from evsynth.workspace.paths import MODELS
from evsynth.workspace.settings import Settings


def start_folder(workspace: Workspace, training: Training) -> Path | None:
    if training.start == SCRATCH:
        return None
    return SHIPPED if training.start == SHIPPED_START else workspace.named(training.start)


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
    if getattr(config.parts, MODELS[name]) is None:
        raise UserError(f"{name}.start: {folder} holds no {MODELS[name]}. Name a model that does.")
    return config


def present_starts(workspace: Workspace, settings: Settings) -> dict[str, ModelConfig]:
    """By their models' names. A trained model generates without its start, so that may be gone."""
    folders = {name: start_folder(workspace, training) for name, training in settings.trainings().items()}
    return {name: read_config(one) for name, one in folders.items() if one and (one / CONFIG).is_file()}


def start_provenances(workspace: Workspace, settings: Settings, names: Iterable[str]) -> list[Provenance]:
    starts = present_starts(workspace, settings)
    return [starts[name].provenance for name in names if name in starts]


def check_starts(workspace: Workspace, settings: Settings, sensor: Sensor, classes: Sequence[str]) -> None:
    """Zero steps copy a start, which is right only for the sensor and the classes that it was trained for."""
    for name, training in settings.trainings().items():
        config = start_config(workspace, name, training)
        if config is None:
            if not training.steps:
                raise _nothing_to_copy(name)
            continue
        # A codec knows no classes.
        unknown = [one for one in classes if one not in config.classes and name != "autoencoder"]
        if not training.steps and (unknown or Sensor(*config.sensor) != sensor):
            gap = f"class {', '.join(map(repr, unknown))}" if unknown else f"a {sensor} sensor"
            raise UserError(f"{name}.steps is 0, but its start was not trained for {gap}. Give it steps.")
    if kind_of(settings.autoencoder.network) != kind_of(settings.diffusion.network):
        raise UserError(
            "The sparse autoencoder and the unet work only with each other. Change autoencoder.network.name "
            "or diffusion.network.name, or the start that brings the one."
        )
    if settings.autoencoder.steps and not settings.diffusion.steps:
        raise UserError(
            "diffusion.steps is 0, but the autoencoder trains, which changes its latents. Give it steps."
        )


def copy_start(workspace: Workspace, settings: Settings, name: str) -> None:
    """What a training stage does with zero steps."""
    start = start_folder(workspace, settings.trainings()[name])
    if start is None:
        raise _nothing_to_copy(name)
    if (
        name == "diffusion"
        and weight_hashes(start)["codec"] != weight_hashes(workspace.model("autoencoder"))["codec"]
    ):
        raise UserError("diffusion.start has another codec than autoencoder.start. Give both the same start.")
    with new_folder(workspace.model(name)) as folder:
        copy_model(start, folder)
    write_curve(workspace.curve(name), [])


def _nothing_to_copy(name: str) -> UserError:
    return UserError(f"{name}.steps is 0, but {name}.start is scratch. Give it steps, or a start.")
