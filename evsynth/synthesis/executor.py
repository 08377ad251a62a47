"""Where blocks run: on this machine's cores, or on a Dask cluster.

A block runs on one thread wherever it runs, so its clips do not depend on how many run beside it.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import torch

from evsynth.parallel import cores, in_order
from evsynth.synthesis.cluster import cluster
from evsynth.synthesis.settings import Compute
from evsynth.training.device import best_device, one_thread

Task = TypeVar("Task", contravariant=True)
Result = TypeVar("Result", covariant=True)


class Job(Protocol[Task, Result]):
    def to(self, device: torch.device) -> None: ...

    def __call__(self, task: Task, /) -> Result: ...


@dataclass(frozen=True)
class Workers(Generic[Task, Result]):
    executor: Executor
    job: Any
    """The job itself, or on a cluster a handle to it, so that it travels once a worker."""
    count: Callable[[], int]

    def map(self, tasks: Iterable[Task]) -> Iterator[Result]:
        return in_order(
            lambda task: self.executor.submit(_work, self.job, task), tasks, lambda: 2 * self.count()
        )


@contextmanager
def workers(job: Job[Task, Result], compute: Compute) -> Iterator[Workers[Task, Result]]:
    count = compute.workers or cores()
    place = cluster(job, compute.scheduler, count) if compute.scheduler else _threads(job, count)
    with one_thread(), place as parts:
        yield Workers(*parts)


@contextmanager
def _threads(job: Job[Task, Result], count: int) -> Iterator[tuple[Executor, Any, Callable[[], int]]]:
    # Before the threads start, since they would otherwise move it side by side.
    job.to(best_device())
    executor = ThreadPoolExecutor(count)
    try:
        yield executor, job, lambda: count
    finally:
        executor.shutdown(cancel_futures=True)
        job.to(torch.device("cpu"))


def _work(job: Job[Task, Result], task: Task) -> Result:
    """What a worker runs. On a cluster, only the worker knows its device."""
    torch.set_num_threads(1)
    job.to(best_device())
    return job(task)
