"""Driving DVC from outside, as the Prefect flow does."""

import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from evsynth.errors import UserError
from evsynth.sections import merged
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import resolve
from evsynth.workspace.params import edit_params, nested, read_params

STOP_SECONDS = 10
WATCH = f'read _; kill -s TERM -- "-$1" && sleep {STOP_SECONDS} && kill -s KILL -- "-$1"'
"""Ends a process group once its own input closes, which not even a `kill -9` of the writer prevents."""


class Child(subprocess.Popen[str]):
    lifeline: int
    """The child's group ends when no process holds this file descriptor any more."""


@contextmanager
def exclusive_build(workspace: Workspace, changes: Mapping[str, Any]) -> Iterator[None]:
    """Wait for any other flow run in the workspace, then write `changes` to `params.yaml` if they are valid.

    DVC drops its own lock while a stage runs, and takes no overrides.
    """
    workspace.scratch.mkdir(exist_ok=True)
    with FileLock(workspace.scratch / "build.lock"):
        if changes:
            layers = (nested(key, value) for key, value in changes.items())
            resolve(merged(read_params(workspace.params), *layers), "the run's parameters or params.yaml")
            edit_params(workspace.params, changes)
        yield


def reproduce(workspace: Workspace, stage: str, log: Callable[[str], object]) -> None:
    """Run one stage through DVC. A failure that trying again cannot mend is a `UserError`."""
    last_lines: deque[str] = deque(maxlen=20)
    command = ["-m", "dvc", "repro", "--single-item", stage]
    with python_process(command, workspace.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in filter(None, map(str.rstrip, process.stdout or ())):
            log(line)
            last_lines.append(line)
        if process.wait():
            output = "\n".join(last_lines)
            mistake = re.search(rf"exited with {UserError.STATUS}$", output, re.MULTILINE)
            raise (UserError if mistake else RuntimeError)(f"The stage {stage} failed:\n{output}")


@contextmanager
def python_process(
    arguments: list[str], folder: Path, variables: Mapping[str, str] | None = None, **options: Any
) -> Iterator[Child]:
    """Run this environment's Python in a process group of its own, and leave none of the group behind."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    process = Child(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, "PATH": path, **(variables or {})},
        stdin=subprocess.DEVNULL,
        text=True,
        errors="replace",
        start_new_session=True,
        **options,
    )
    watched, process.lifeline = os.pipe()
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = ["sh", "-c", WATCH, "sh", str(process.pid)]
    watcher = subprocess.Popen(command, stdin=watched, cwd="/", start_new_session=True, **quiet)
    os.close(watched)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(STOP_SECONDS)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        watcher.kill()
        watcher.wait()
        os.close(process.lifeline)
