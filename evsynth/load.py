"""Leaving other programs their cores.

torch's threads wait for each other many times a step, and some kernels spin while they wait. With one
thread more than there are free cores, training takes three times as long as on one thread.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from evsynth.console import say
from evsynth.parallel import cores

BUSY = 0.8
"""A core counts as taken when other programs use this share of one."""
SHORTEST_SECONDS = 0.5
CHOSEN = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def sharing_cores() -> Iterator[None]:
    """Watch the machine while the block imports torch, then give that a thread for each free core at most.

    Trained weights depend on the number of threads, so a number that the user has set stays.
    """
    start, before = time.monotonic(), _others_seconds()
    yield
    seconds, torch = time.monotonic() - start, sys.modules.get("torch")
    if not torch or seconds < SHORTEST_SECONDS or any(map(os.environ.get, CHOSEN)):
        return
    taken = int((_others_seconds() - before) / seconds + 1 - BUSY)
    if taken > 0 and (free := max(cores() - taken, 1)) < torch.get_num_threads():
        torch.set_num_threads(free)
        say(f"Other programs are busy, so torch takes {free} of {cores()} cores. OMP_NUM_THREADS overrides.")


def _others_seconds() -> float:
    """The time for which this process's cores have worked, but not for it."""
    times = psutil.cpu_times(percpu=True)
    own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(times))
    worked = sum(one.user + one.nice + one.system for core, one in enumerate(times) if core in own)
    return worked - sum(os.times()[:4])
