"""From `params.yaml` to the settings that run.

`init` writes every setting, so the file says what runs. A key that is left out has its source's default.
`as_run` settles what a start overrules, and the stage that this concerns writes it back to the file.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.dataset import Dataset
from evsynth.latent.recipes import NEW_GESTURE_STEPS, defaults_for
from evsynth.motion.gestures import Gesture
from evsynth.sections import merged
from evsynth.sources.catalogue import find_source
from evsynth.sources.settings import SourceSettings
from evsynth.sources.simulator import REFERENCE_CLIPS, TRAINING_CLIPS
from evsynth.text.prompt_file import read_prompts
from evsynth.workspace import Workspace
from evsynth.workspace.params import read_params, validated
from evsynth.workspace.paths import MODELS
from evsynth.workspace.settings import Settings
from evsynth.workspace.starts import present_starts


def resolve(values: Mapping[str, Any], origin: object) -> Settings:
    """Check settings, and give those that are left out their source's defaults."""
    source = find_source(validated(values, origin).source.name)
    return validated(merged(defaults_for(source), values), origin)


def written_settings(workspace: Workspace) -> Settings:
    return resolve(read_params(workspace.params), workspace.params)


def load_settings(workspace: Workspace) -> Settings:
    return as_run(workspace, written_settings(workspace))


def as_run(workspace: Workspace, settings: Settings) -> Settings:
    """A start brings its own sizes, and a gesture that is new to it is trained for even with zero steps."""
    values, wanted = settings.model_dump(), motions(workspace, settings)
    for name, start in present_starts(workspace, settings).items():
        own = values[name]
        if not own["steps"] and not wanted.items() <= start.provenance.get("motions", {}).items():
            own["steps"] = NEW_GESTURE_STEPS.get(name, 0)
        if spec := getattr(start.parts, MODELS[name]):
            # Training can fit a denoiser to another window.
            free = {"window"} & own["network"].keys() & dict(spec).keys() if own["steps"] else set()
            own["network"] = spec.model_dump() | {key: own["network"][key] for key in free}
    if wanted and not settings.source.clips_per_class:
        trains = any(values[name]["steps"] for name in MODELS)
        values["source"]["clips_per_class"] = TRAINING_CLIPS if trains else REFERENCE_CLIPS
    return validated(values, workspace.params)


def overruled(written: Settings, running: Settings, name: str) -> dict[str, tuple[Any, str]]:
    """What `as_run` has changed for one model: each dotted key's value, and a line that tells why."""
    before, now, changes = written.trainings()[name], running.trainings()[name], dict[str, tuple[Any, str]]()
    if now.steps != before.steps:
        told = (
            f"{name}.steps is now {now.steps} in params.yaml, since its start has not learned every gesture"
        )
        changes[f"{name}.steps"] = now.steps, told
    if now.network != before.network:
        changes[f"{name}.network"] = (
            now.network.model_dump(),
            f"{name}.network in params.yaml now has the sizes of its start",
        )
    return changes


def as_built(settings: Settings, clips: Dataset) -> Settings:
    """The settings with what `synthesize` has fitted."""
    return settings.model_copy(update={"sampling": settings.sampling.fitted(clips.provenance)})


def gestures_of(workspace: Workspace, settings: Settings) -> Mapping[str, Gesture]:
    return find_source(settings.source.name).gestures(workspace.named(settings.source.data or ""))


def motions(workspace: Workspace, settings: Settings) -> dict[str, str]:
    """A digest of each class's motion, if known, by which a model tells whether it has learned that one."""
    if not (gestures := gestures_of(workspace, settings)):
        return {}
    if unknown := [name for name in settings.source.classes if name not in gestures]:
        raise UserError(
            f"source.classes: {unknown[0]!r} is no gesture in {settings.source.data}, which has "
            f"{', '.join(gestures)}."
        )
    return {name: gestures[name].digest for name in settings.source.classes}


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


def load_prompts(workspace: Workspace, settings: Settings) -> dict[str, list[str]]:
    source = find_source(settings.source.name)
    unused = [*source.classes, *gestures_of(workspace, settings)]
    return read_prompts(workspace.prompt_file(source.name), settings.source.classes, unused)
