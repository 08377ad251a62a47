"""`dvc.yaml`, the only list of stages."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from evsynth.workspace import Workspace
from evsynth.yaml_files import read_yaml


def read_stages(workspace: Workspace) -> dict[str, dict[str, Any]]:
    """Each stage's definition, in the file's order, which is an order that they can run in."""
    return read_yaml(workspace.graph, YAML(typ="safe", pure=True))["stages"]


def stage_file(name: str) -> Path:
    """Where the code of `evsynth stage NAME` lies, if there is such a stage."""
    return Path(__file__).with_name(f"{name.replace('-', '_').replace('/', '_')}.py")
