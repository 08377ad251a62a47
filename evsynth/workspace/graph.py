"""`dvc.yaml`, the only list of stages."""

from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from evsynth.files import PACKAGE
from evsynth.workspace import Workspace
from evsynth.workspace.settings import Settings
from evsynth.yaml_files import read_yaml


def read_stages(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """Each stage's definition, in the file's order, which is an order that they can run in."""
    return read_yaml(workspace.graph, YAML(typ="safe", pure=True))["stages"]


def parameters(definition: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """The values of the settings that a stage lists."""
    values, keys = settings.model_dump(), definition.get("params", [])
    return {key: reduce(getitem, key.split("."), values) for key in keys}


def stage_file(name: str) -> Path:
    """Where the code of `evsynth stage NAME` lies, if there is such a stage."""
    return PACKAGE / "stages" / f"{name.replace('-', '_').replace('/', '_')}.py"
