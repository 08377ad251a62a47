"""Work on several cores, with results in order and memory that does not grow with the work."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from evsynth.stopping import ignore_interrupts

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 4


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: Callable[[], int]
) -> Iterator[Result]:
    """Like `Executor.map`, but never more than `ahead()` items in front of the caller. That may change on the
    way, as a cluster's workers come and go."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(submit(item))
        while len(running) > ahead():
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on a few threads, for work that lets go of Python's lock and takes much memory an item."""
    with ThreadPoolExecutor(threads := min(cores(), MAX_THREADS)) as pool:
        yield from in_order(lambda item: pool.submit(work, item), items, lambda: threads)


def in_processes(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on a process a core, for work that holds Python's lock."""
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), _follow_parent) as pool:
        try:
            yield from in_order(lambda item: pool.submit(work, item), items, lambda: 8 * cores())
        except BrokenExecutor as error:
            raise OSError("A worker process was killed, perhaps for lack of memory. Try again.") from error
        finally:
            pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker would otherwise outlive a parent that is killed."""
    ignore_interrupts()

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
