"""Prefect's server and the process that serves the workspace's deployment."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import new_file
from evsynth.stopping import SIGNALS
from evsynth.workspace import Workspace
from evsynth.workspace.driver import Child, python_process

HOST = "127.0.0.1"
START_SECONDS, POLL_SECONDS = 180, 5
OWN_FLOW = {"name": {"any_": ["build-dataset"]}}


def serve(workspace: Workspace) -> int:
    """Serve until stopped, and return the exit status."""
    for number in SIGNALS:
        signal.signal(number, lambda *_: sys.exit(0))
    _upgrade_flow(workspace)
    if address := os.environ.get("PREFECT_API_URL"):
        with _deployment(workspace, address) as deployment:
            return deployment.wait()
    with _server(workspace) as (url, server):
        # Nothing runs yet, so these were cut off together with an earlier server.
        _crash(url, "flow_runs", {"flow_runs": _in("RUNNING", "PENDING", "CANCELLING"), "flows": OWN_FLOW})
        # The server outlives the deployment, which can then report the end of its run.
        with _deployment(workspace, url, server.lifeline) as deployment:
            while True:
                ended = _in("CRASHED", "CANCELLED")
                _crash(url, "task_runs", {"task_runs": _in("RUNNING"), "flow_runs": ended, "flows": OWN_FLOW})
                with suppress(subprocess.TimeoutExpired):
                    return deployment.wait(POLL_SECONDS)


def _upgrade_flow(workspace: Workspace) -> None:
    """A workspace has its own copy of the flow, which may import from where these modules were."""
    flow = workspace.flow.read_bytes()
    if (upgraded := re.sub(rb"evsynth\.stages\.(driver|graph)\b", rb"evsynth.workspace.\1", flow)) != flow:
        with new_file(workspace.flow) as partial:
            partial.write_bytes(upgraded)
        say(f"Brought the imports of {workspace.flow} up to date")


def _deployment(workspace: Workspace, url: str, *held: int) -> AbstractContextManager[Child]:
    return python_process([str(workspace.flow)], workspace.root, {"PREFECT_API_URL": url}, pass_fds=held)


def _in(*states: str) -> dict[str, Any]:
    return {"state": {"type": {"any_": states}}}


def _crash(url: str, kind: str, matching: dict[str, Any]) -> None:
    """End the runs of a process that was killed, which Prefect would show as running for ever."""

    def post(path: str, body: dict[str, Any]) -> Any:
        request = Request(
            f"{url}/{kind}/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        with build_opener(ProxyHandler({})).open(request, timeout=START_SECONDS) as response:
            return json.load(response)

    state = {"type": "CRASHED", "message": "Its process was killed. The next run goes on where it was."}
    with suppress(OSError):
        for run in post("filter", matching):
            post(f"{run['id']}/set_state", {"state": state, "force": True})


@contextmanager
def _server(workspace: Workspace) -> Iterator[tuple[str, Child]]:
    """Start a server where `prefect.toml` tells the `prefect` command to look for one."""
    settings = workspace.root / "prefect.toml"
    try:
        url = tomllib.loads(settings.read_text("utf-8-sig"))["api"]["url"]
        port = urlsplit(url).port if urlsplit(url).hostname in (HOST, "localhost") else None
    except (KeyError, ValueError) as error:
        raise UserError(
            f'{settings} needs url = "http://{HOST}:4200/api" under [api]. ({error!r})'
        ) from error
    if port is None:
        raise UserError(
            f"{settings} names no port on {HOST}. To use a server elsewhere, set PREFECT_API_URL."
        )
    if _listening(port):
        raise UserError(
            f"Port {port} is in use. Choose another in {settings}, or set PREFECT_API_URL={url} if that is a "
            "Prefect server which no other workspace uses."
        )
    home = {"PREFECT_HOME": os.environ.get("PREFECT_HOME", str(workspace.scratch / "prefect"))}
    log = workspace.scratch / "prefect.log"
    log.parent.mkdir(exist_ok=True)
    command = ["-m", "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    say(f"Starting Prefect's server at http://{HOST}:{port}")
    with (
        log.open("w") as file,
        python_process(command, workspace.root, home, stdout=file, stderr=file) as server,
    ):
        deadline = time.monotonic() + START_SECONDS
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise OSError(f"Prefect's server did not start. {log} says why.")
            time.sleep(0.1)
        yield url, server


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
