"""Where blocks run: on this machine's cores, or on a Dask cluster.

A block runs on one thread wherever it runs, so its clips do not depend on how many run beside it.
"""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import torch

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.models.device import best_device
from evsynth.settings.schema import Compute

Order = TypeVar("Order", contravariant=True)
Result = TypeVar("Result", covariant=True)
CONNECT_SECONDS = 15


class Job(Protocol[Order, Result]):
    def to(self, device: torch.device) -> None: ...

    def __call__(self, order: Order, /) -> Result: ...


@dataclass(frozen=True)
class Workers(Generic[Order, Result]):
    executor: Executor
    job: Any
    """The job itself, or on a cluster a handle to it, so that it travels once a worker."""
    count: Callable[[], int]

    def map(self, orders: Iterable[Order]) -> Iterator[Result]:
        """Results in order, with few enough under way that memory does not grow with the orders."""
        running: deque[Future[Result]] = deque()
        for order in orders:
            running.append(self.executor.submit(_work, self.job, order))
            if len(running) > 2 * self.count():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@contextmanager
def workers(job: Job[Order, Result], compute: Compute) -> Iterator[Workers[Order, Result]]:
    cores = compute.workers or _cores()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _cluster(job, compute.scheduler, cores) if compute.scheduler else _threads(job, cores) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _threads(job: Job[Order, Result], cores: int) -> Iterator[Workers[Order, Result]]:
    say(f"Generating on {best_device()}")
    job.to(best_device())
    executor = ThreadPoolExecutor(cores)
    try:
        yield Workers(executor, job, lambda: cores)
    finally:
        executor.shutdown(cancel_futures=True)
        job.to(torch.device("cpu"))


@contextmanager
def _cluster(job: Job[Order, Result], scheduler: str, cores: int) -> Iterator[Workers[Order, Result]]:
    try:
        from dask import delayed
        from distributed import Client
    except ImportError as error:
        raise UserError("compute.scheduler needs Dask. Install evsynth with its `cluster` extra.") from error
    if scheduler == "local":
        client = Client(n_workers=cores, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    else:
        try:
            client = Client(scheduler, timeout=CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise OSError(
                f"compute.scheduler: no Dask scheduler answers at {scheduler}. ({error})"
            ) from error
    with client, client.get_executor(pure=False) as executor:
        say(f"Generating on the Dask cluster at {client.scheduler.address}")
        # A task, unlike scattered data, is computed again when its worker dies.
        handle = client.compute(delayed(_unpickled)(pickle.dumps(job)))
        yield Workers(executor, handle, lambda: max(1, sum(client.nthreads().values())))


def _unpickled(payload: bytes) -> Job[Any, Any]:
    return pickle.loads(payload)


def _work(job: Job[Order, Result], order: Order) -> Result:
    torch.set_num_threads(1)
    job.to(best_device())
    return job(order)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
