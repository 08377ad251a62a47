"""Running blocks on a Dask cluster. Its workers get the models from the coordinator, and write nothing."""

import ctypes
import logging
import pickle
import platform
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any

from evsynth.cleaning.network import WEIGHTS
from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import PACKAGE, sha256
from evsynth.stopping import ignore_interrupts

CONNECT_SECONDS = 15
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


class PickledJob:
    """A job on its way. Workers hand it on unopened, so that each checks its own code and picks its own
    device."""

    def __init__(self, payload: bytes, code: list[str]) -> None:
        self.payload, self.code = payload, code

    def __reduce__(self) -> tuple[Any, ...]:
        return PickledJob, (self.payload, self.code)

    @cached_property
    def job(self) -> Any:
        if self.code != package_hashes():
            raise UserError(
                "A Dask worker has another evsynth than this build. Install the same one, and restart it."
            )
        _keep_freed_memory()
        return pickle.loads(self.payload)

    def to(self, device: object) -> None:
        self.job.to(device)

    def __call__(self, task: object) -> Any:
        return self.job(task)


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
        handle = client.compute(delayed(PickledJob)(pickle.dumps(job), package_hashes()))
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
        client.run(ignore_interrupts)
        return client
    try:
        return Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise OSError(f"compute.scheduler: no Dask scheduler answers at {scheduler}. ({error})") from error


@cache
def package_hashes() -> list[str]:
    """Of the code, and of the weights that a worker loads for itself."""
    return [sha256(path) for path in [*sorted(PACKAGE.rglob("*.py")), WEIGHTS]]


def _keep_freed_memory() -> None:
    """Dask has glibc hand memory back at once, so each array's pages would be faulted in anew."""
    if platform.libc_ver()[0] == "glibc":
        for option, size in [(M_TRIM_THRESHOLD, 2**28), (M_MMAP_THRESHOLD, 2**25)]:
            ctypes.CDLL(None).mallopt(option, size)
