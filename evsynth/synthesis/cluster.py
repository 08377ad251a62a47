"""Running blocks on a Dask cluster. Its workers get the models from the coordinator, and write nothing."""

import logging
import pickle
import signal
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import sha256

CONNECT_SECONDS = 15
PACKAGE = Path(__file__).parents[1]


@contextmanager
def cluster(job: object, scheduler: str, count: int) -> Iterator[tuple[Executor, Any, Callable[[], int]]]:
    """An executor, a handle that brings `job` to each worker once, and a count of the workers' threads."""
    client = _client(scheduler, count)
    from dask import delayed
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    def threads() -> int:
        if not (found := sum(client.nthreads().values())):
            say(f"Waiting for a worker. To start one: dask worker {client.scheduler.address}")
        return max(1, found)

    with client, warnings.catch_warnings():
        say(f"Generating on the Dask cluster at {client.scheduler.address}")
        # A task, unlike scattered data, is computed again when its worker dies.
        warnings.filterwarnings("ignore", "Sending large graph")
        handle = client.compute(delayed(_unpickled)(pickle.dumps(job), _code()))
        try:
            yield client.get_executor(pure=False), handle, threads
        except (KilledWorker, CancelledError, CommClosedError) as error:
            raise OSError(
                f"The Dask cluster failed ({error!r}). The finished blocks are kept: check the cluster "
                "and its workers' memory, then run `dvc repro` again."
            ) from error


def _client(scheduler: str, count: int) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError("compute.scheduler needs Dask. Install evsynth with its `cluster` extra.") from error
    if scheduler == "local":
        # Dask would share the memory out by cores, and restart a worker that needs more than its share.
        client = Client(
            n_workers=count,
            threads_per_worker=1,
            memory_limit=None,
            host="127.0.0.1",
            dashboard_address=None,
            silence_logs=logging.CRITICAL,
        )
        # Ctrl-C reaches the workers too, and is the coordinator's to handle.
        client.run(_ignore_interrupts)
        return client
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OSError(f"compute.scheduler: no Dask scheduler answers at {scheduler}. ({error})") from error


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _code() -> list[str]:
    return [
        sha256(path) for path in sorted([*PACKAGE.rglob("*.py"), *PACKAGE.glob("cleaning/*.safetensors")])
    ]


def _unpickled(payload: bytes, code: list[str]) -> Any:
    """Clips from other code would pass for this build's."""
    if code != _code():
        raise UserError(
            "A Dask worker has another evsynth than this build. Install the same one, and restart it."
        )
    return pickle.loads(payload)
