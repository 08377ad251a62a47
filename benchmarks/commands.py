"""Timing a command as users run it: a new process, start-up and all."""

import subprocess
import sys
import time
from typing import NamedTuple

# A child starts with its parent's peak memory, so a small process stands between.
WATCH = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    mib: float

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.mib:,.0f} MiB"


def cost(*command, cwd):
    start = time.perf_counter()
    result = subprocess.run(
        [sys.executable, "-c", WATCH, *map(str, command)], cwd=cwd, capture_output=True, text=True
    )
    if result.returncode:
        sys.exit(result.stderr)
    return Cost(time.perf_counter() - start, int(result.stdout) / 1024)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
