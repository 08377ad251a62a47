"""A workspace's settings, and the checks that spare the user a failure after minutes of training."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.dataset import Dataset
from evsynth.names import class_key
from evsynth.settings.params import merged, read_params, validated
from evsynth.settings.schema import Settings, SourceSettings
from evsynth.simulation.gestures import read_gestures
from evsynth.sources import find_source
from evsynth.sources.simulator import NEW_GESTURE_STEPS, REFERENCE_CLIPS, TRAINING_CLIPS
from evsynth.stages.starts import check_starts, start_config
from evsynth.text.prompt_file import read_prompts
from evsynth.workspace import Workspace


def resolve(values: Mapping[str, Any], origin: object) -> Settings:
    """Check settings, and take those left out from their source's time scale and then the defaults."""
    preset = find_source(validated(values, origin).source.name).preset
    return validated(merged(preset, values), origin)


def load_settings(workspace: Workspace) -> Settings:
    """The settings of `params.yaml`, with what they leave to the simulator filled in."""
    return taught(workspace, resolve(read_params(workspace.params), workspace.params))


def as_built(settings: Settings, clips: Dataset) -> Settings:
    """The settings with the deformation that `synthesize` came to."""
    deformation = clips.provenance.get("deformation", settings.sampling.deformation)
    sampling = settings.sampling.model_copy(update={"deformation": deformation})
    return settings.model_copy(update={"sampling": sampling})


def motions(workspace: Workspace, settings: Settings) -> dict[str, str]:
    """A digest of each simulated class's motion, by which a model tells whether it has learned that one."""
    if find_source(settings.source.name).real:
        return {}
    path = data_paths(workspace, settings.source)[0]
    gestures = read_gestures(path)
    if unknown := [name for name in settings.source.classes if name not in gestures]:
        raise UserError(
            f"source.classes: {unknown[0]!r} is no gesture in {path}, which has {', '.join(gestures)}."
        )
    return {name: gestures[name].digest for name in settings.source.classes}


def taught(workspace: Workspace, settings: Settings) -> Settings:
    """A gesture that is new to a start, or has changed, is trained for even where `steps` is 0."""
    if find_source(settings.source.name).real:
        return settings
    wanted, values = motions(workspace, settings), settings.model_dump()
    for name, steps in NEW_GESTURE_STEPS.items():
        training = settings.starts()[name]
        if not training.steps and (config := start_config(workspace, name, training)):
            learned = config.provenance.get("motions", {})
            values[name]["steps"] = 0 if wanted.items() <= learned.items() else steps
    trains = any(values[name]["steps"] for name in settings.starts())
    values["source"]["clips_per_class"] = settings.source.clips_per_class or (
        TRAINING_CLIPS if trains else REFERENCE_CLIPS
    )
    return validated(values, workspace.params)


def steps_raised(name: str, steps: int) -> str:
    return f"{name}.steps is now {steps} in params.yaml, since its start has not learned every gesture"


def data_paths(workspace: Workspace, settings: SourceSettings) -> list[Path]:
    """Where the labelled recordings are, and then the unlabelled ones if there are any."""
    if not settings.data:
        raise UserError("source.data is not set. Name the recordings' folder or archive, with --data.")
    paths = []
    for key, value in [("source.data", settings.data), ("source.pretrain", settings.pretrain)]:
        if value:
            paths.append(path := workspace.named(value))
            if not path.exists():
                raise UserError(f"{path} does not exist. Set {key} to the recordings' folder or archive.")
            if workspace.root.is_relative_to(path.resolve()):
                raise UserError(f"{key}: {path} holds the workspace itself. Keep the two apart.")
    return paths


def working_sensor(settings: SourceSettings) -> Sensor:
    given = [Sensor.parse(text) for text in (settings.size, settings.sensor) if text]
    sensor = next(iter(given), find_source(settings.name).sensor)
    if sensor is None:
        raise UserError("source.size is not set. Give the size to work at, such as 128x96.")
    return sensor


def check(workspace: Workspace, settings: Settings) -> None:
    """Check all that the settings point to, but for the prompts."""
    data_paths(workspace, settings.source)
    known, classes = find_source(settings.source.name).classes, settings.source.classes
    if not all(map(class_key, classes)) or len(set(map(class_key, classes))) != len(classes) or not classes:
        raise UserError("source.classes must name one class or more, each once.")
    if known and (unknown := set(classes) - set(known)):
        raise UserError(
            f"source.classes: {min(unknown)!r} is none of this source's, which are {', '.join(known)}."
        )
    check_starts(workspace, taught(workspace, settings), working_sensor(settings.source), classes)


def load_prompts(workspace: Workspace, settings: Settings) -> dict[str, list[str]]:
    source = find_source(settings.source.name)
    unused = source.classes if source.real else list(read_gestures(data_paths(workspace, settings.source)[0]))
    return read_prompts(workspace.prompt_file(source.name), settings.source.classes, unused)
