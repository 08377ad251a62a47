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
from evsynth.settings.params import edit_params, read_params
from evsynth.settings.schema import Settings
from evsynth.stages.configuration import load_settings, resolve, steps_raised
from evsynth.stages.graph import parameters, read_stages, stage_file
from evsynth.stages.strays import clear_strays
from evsynth.workspace import Workspace

ON_CPU = ("fingerprint", "ingest", "curate", "publish")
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
        _record_steps(workspace, settings, name)
        clear_strays(workspace)
        before = _edited_by_hand(workspace, settings, stages[name])
        with heavy_imports():
            module = import_module(f"evsynth.stages.{stage_file(name).stem}")
        say(f"Running {name} on {_device(name)}")
        module.run(workspace, settings)
        # DVC deletes the next stage's outputs before that one starts.
        clear_strays(workspace)
        # DVC notes a stage's inputs when it ends, and would take these outputs for those of the new ones.
        if any(before) and before != _edited_by_hand(workspace, load_settings(workspace), stages[name]):
            raise UserError(f"The settings or prompts changed while {name} ran. Run `dvc repro` again.")


def _record_steps(workspace: Workspace, settings: Settings, stage: str) -> None:
    """DVC records the settings as the file has them, so it must have the steps that run."""
    name = stage.removeprefix("train-")
    if training := settings.starts().get(name):
        written = resolve(read_params(workspace.params), workspace.params).starts()[name]
        if training.steps != written.steps:
            edit_params(workspace.params, {f"{name}.steps": training.steps})
            say(steps_raised(name, training.steps))


def _edited_by_hand(workspace: Workspace, settings: Settings, definition: dict[str, Any]) -> list[object]:
    prompts = workspace.prompt_file(settings.source.name)
    reads_prompts = any(path.startswith("prompts/") for path in definition.get("deps", []))
    return [parameters(definition, settings), reads_prompts and prompts.exists() and prompts.read_bytes()]


def _device(name: str) -> object:
    return "cpu" if name in ON_CPU else import_module("evsynth.models.device").best_device()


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
