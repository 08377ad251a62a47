"""Running one stage: alone in its workspace, no longer than DVC lives, and on settings that hold still."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import psutil
from filelock import FileLock, Timeout

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.imports import heavy_imports
from evsynth.load import sharing_cores
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings, overruled, written_settings
from evsynth.workspace.graph import parameters, read_stages, stage_file
from evsynth.workspace.params import edit_params
from evsynth.workspace.paths import MODELS
from evsynth.workspace.settings import Settings
from evsynth.workspace.starts import copy_start
from evsynth.workspace.strays import clear_strays

POLL_SECONDS = 0.5


def run_stage(workspace: Workspace, name: str) -> None:
    stages = {known: own for known, own in read_stages(workspace).items() if stage_file(known).exists()}
    if name not in stages:
        raise UserError(
            f"{name!r} is no stage of evsynth's in {workspace.graph}. Choose from {', '.join(stages)}."
        )
    _follow_dvc()
    with _alone(workspace):
        settings = load_settings(workspace)
        _record(workspace, settings, name.removeprefix("train-"))
        clear_strays(workspace)
        before = _edited_by_hand(workspace, settings, stages[name])
        _run(workspace, settings, name)
        # DVC deletes the next stage's outputs before that one starts.
        clear_strays(workspace)
        # DVC notes a stage's inputs when it ends, and would take these outputs for those of the new ones.
        if "params" in stages[name] and before != _edited_by_hand(
            workspace, load_settings(workspace), stages[name]
        ):
            raise UserError(f"The settings or prompts changed while {name} ran. Run `dvc repro` again.")


def _run(workspace: Workspace, settings: Settings, name: str) -> None:
    model = name.removeprefix("train-")
    if model in MODELS and not settings.trainings()[model].steps:
        say(f"Running {name} on cpu")
        return copy_start(workspace, settings, model)
    with sharing_cores(), heavy_imports():
        stage = import_module(f"evsynth.stages.{stage_file(name).stem}")
    # A stage that can use a GPU says so, and the others need not import torch.
    uses_gpu = getattr(stage, "USES_GPU", False)
    say(f"Running {name} on {import_module('evsynth.training.device').best_device() if uses_gpu else 'cpu'}")
    stage.run(workspace, settings)


def _record(workspace: Workspace, settings: Settings, model: str) -> None:
    """DVC records the settings as the file has them, so it must have those that run."""
    if model in MODELS:
        for key, (value, told) in overruled(written_settings(workspace), settings, model).items():
            edit_params(workspace.params, {key: value})
            say(told)


def _edited_by_hand(workspace: Workspace, settings: Settings, definition: dict[str, Any]) -> list[object]:
    prompts = workspace.prompt_file(settings.source.name)
    reads_prompts = any(path.startswith("prompts/") for path in definition.get("deps", []))
    return [parameters(definition, settings), reads_prompts and prompts.exists() and prompts.read_bytes()]


@contextmanager
def _alone(workspace: Workspace) -> Iterator[None]:
    """DVC keeps two builds apart only where their stages share a path, and knows nothing of checkpoints."""
    workspace.scratch.mkdir(exist_ok=True)
    lock = FileLock(workspace.scratch / "stage.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Waiting for a stage of another build in this workspace")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _follow_dvc() -> None:
    """A stage would otherwise outlive a DVC that is killed. A shell may stand between the two."""

    def watch(dvc: psutil.Process) -> None:
        with suppress(psutil.Error):
            while dvc.is_running() and dvc.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        os._exit(1)

    if "DVC_STAGE" in os.environ:
        with suppress(psutil.Error, StopIteration):
            dvc = next(parent for parent in psutil.Process().parents() if "DVC_STAGE" not in parent.environ())
            threading.Thread(target=watch, args=[dvc], daemon=True).start()
