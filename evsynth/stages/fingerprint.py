"""Check the workspace, and note each stage's revision and outside data."""

import json

from evsynth.console import say
from evsynth.workspace import Workspace
from evsynth.workspace.checks import check
from evsynth.workspace.configuration import load_prompts
from evsynth.workspace.fingerprints import write_fingerprints
from evsynth.workspace.git import follow_git
from evsynth.workspace.params import left_out, read_params
from evsynth.workspace.settings import Settings
from evsynth.workspace.strays import clear_litter


def run(workspace: Workspace, settings: Settings) -> None:
    check(workspace, settings)
    load_prompts(workspace, settings)
    if defaults := left_out(read_params(workspace.params), settings.model_dump()):
        told = ", ".join(f"{key}: {json.dumps(value)}" for key, value in defaults.items())
        say(f"params.yaml leaves out these, which are therefore {told}")
    follow_git(workspace)
    clear_litter(workspace)
    write_fingerprints(workspace, settings)
