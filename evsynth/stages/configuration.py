"""A workspace's settings, and the checks that spare the user a failure after minutes of training."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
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


def source_data(workspace: Workspace, source: SourceSettings) -> Path:
    title = find_source(source.name).title
    if not source.data:
        raise UserError(
            f"source.data is not set. Name {title}'s archive or folder, with --data or in params.yaml."
        )
    path = workspace.root / Path(source.data).expanduser()
    if not path.exists():
        raise UserError(f"{path} does not exist. Set source.data (--data) to {title}'s archive or folder.")
    if workspace.root.is_relative_to(path.resolve()):
        raise UserError(f"source.data: {path} holds the workspace itself. Keep the two apart.")
    return path


def check(workspace: Workspace, settings: Settings) -> None:
    """Check all that the settings point to, but for the prompts."""
    source_data(workspace, settings.source)
    source = find_source(settings.source.name)
    sensor = Sensor.parse(settings.source.sensor) if settings.source.sensor else source.sensor
    check_starts(workspace, settings, sensor, source.classes)


def load_prompts(workspace: Workspace, settings: Settings) -> dict[str, list[str]]:
    source = find_source(settings.source.name)
    return read_prompts(workspace.prompt_file(source.name), source.classes)
