"""Where blocks run: on this machine's cores, or on a Dask cluster.

A block runs on one thread wherever it runs, so its clips do not depend on how many run beside it.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import torch

from evsynth.models.device import best_device, one_thread
from evsynth.parallel import cores, in_order
from evsynth.settings.schema import Compute
from evsynth.synthesis.cluster import cluster

Order = TypeVar("Order", contravariant=True)
Result = TypeVar("Result", covariant=True)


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
        return in_order(
            lambda order: self.executor.submit(_work, self.job, order), orders, lambda: 2 * self.count()
        )


@contextmanager
def workers(job: Job[Order, Result], compute: Compute) -> Iterator[Workers[Order, Result]]:
    count = compute.workers or cores()
    place = cluster(job, compute.scheduler, count) if compute.scheduler else _threads(job, count)
    with one_thread(), place as parts:
        yield Workers(*parts)


@contextmanager
def _threads(job: Job[Order, Result], count: int) -> Iterator[tuple[Executor, Any, Callable[[], int]]]:
    job.to(best_device())
    executor = ThreadPoolExecutor(count)
    try:
        yield executor, job, lambda: count
    finally:
        executor.shutdown(cancel_futures=True)
        job.to(torch.device("cpu"))


def _work(job: Job[Order, Result], order: Order) -> Result:
    """What a worker runs. On a cluster, only the worker knows its device."""
    torch.set_num_threads(1)
    job.to(best_device())
    return job(order)
