"""Prefect's server and the process that serves the workspace's deployment."""

import os
import signal
import socket
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from urllib.parse import urlsplit

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.stages.driver import python_process
from evsynth.workspace import Workspace

HOST = "127.0.0.1"
START_SECONDS = 180


def serve(workspace: Workspace) -> int:
    """Serve until stopped, and return the exit status."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    address = os.environ.get("PREFECT_API_URL")
    with (
        nullcontext(address) if address else _server(workspace) as url,
        python_process([str(workspace.flow)], workspace.root, {"PREFECT_API_URL": url}) as deployment,
    ):
        return deployment.wait()


@contextmanager
def _server(workspace: Workspace) -> Iterator[str]:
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
        yield url


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
