"""Where blocks run: on this machine's cores, or on a Dask cluster.

A block runs on one thread wherever it runs, so its clips do not depend on how many run beside it.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import torch

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.models.device import best_device, one_thread
from evsynth.parallel import cores, in_order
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
        return in_order(lambda order: self.executor.submit(_work, self.job, order), orders, 2 * self.count())


@contextmanager
def workers(job: Job[Order, Result], compute: Compute) -> Iterator[Workers[Order, Result]]:
    count = compute.workers or cores()
    place = _cluster(job, compute.scheduler, count) if compute.scheduler else _threads(job, count)
    with one_thread(), place as pool:
        yield pool


@contextmanager
def _threads(job: Job[Order, Result], count: int) -> Iterator[Workers[Order, Result]]:
    say(f"Generating on {best_device()}")
    job.to(best_device())
    executor = ThreadPoolExecutor(count)
    try:
        yield Workers(executor, job, lambda: count)
    finally:
        executor.shutdown(cancel_futures=True)
        job.to(torch.device("cpu"))


@contextmanager
def _cluster(job: Job[Order, Result], scheduler: str, count: int) -> Iterator[Workers[Order, Result]]:
    try:
        from dask import delayed
        from distributed import Client
    except ImportError as error:
        raise UserError("compute.scheduler needs Dask. Install evsynth with its `cluster` extra.") from error
    if scheduler == "local":
        client = Client(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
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
    """What a worker runs. On a cluster, only the worker knows its device."""
    torch.set_num_threads(1)
    job.to(best_device())
    return job(order)
