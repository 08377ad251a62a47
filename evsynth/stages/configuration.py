"""A workspace's settings, and the checks that spare the user a failure after minutes of training."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.names import class_key
from evsynth.settings.params import merged, read_params, validated
from evsynth.settings.schema import Settings, SourceSettings
from evsynth.sources import find_source
from evsynth.stages.starts import check_starts
from evsynth.text.prompt_file import read_prompts
from evsynth.workspace import Workspace


def resolve(values: Mapping[str, Any], origin: object) -> Settings:
    """Check settings, and take those left out from their source's time scale and then the defaults."""
    preset = find_source(validated(values, origin).source.name).preset
    return validated(merged(preset, values), origin)


def load_settings(workspace: Workspace) -> Settings:
    return resolve(read_params(workspace.params), workspace.params)


def data_paths(workspace: Workspace, settings: SourceSettings) -> list[Path]:
    """Where the labelled recordings are, and then the unlabelled ones if there are any."""
    if not settings.data:
        raise UserError("source.data is not set. Name the recordings' folder or archive, with --data.")
    paths = []
    for key, value in [("source.data", settings.data), ("source.pretrain", settings.pretrain)]:
        if value:
            paths.append(path := workspace.root / Path(value).expanduser())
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
    check_starts(workspace, settings, working_sensor(settings.source), classes)


def load_prompts(workspace: Workspace, settings: Settings) -> dict[str, list[str]]:
    source = find_source(settings.source.name)
    return read_prompts(workspace.prompt_file(source.name), settings.source.classes, unused=source.classes)
