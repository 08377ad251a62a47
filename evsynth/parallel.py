"""Work on several cores, with results in order and memory that does not grow with the work."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], ahead: Callable[[], int]
) -> Iterator[Result]:
    """Like `Executor.map`, but never more than `ahead()` items in front of the caller."""
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(submit(item))
        while len(running) > ahead():
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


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
    """A worker would otherwise outlive a parent that is killed. Ctrl-C is the parent's to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
