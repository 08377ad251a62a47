"""What a long job tells its user: a progress bar on a terminal, and a line now and then in a log."""

import sys
from functools import lru_cache
from typing import Any

from tqdm import tqdm


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@lru_cache(maxsize=10_000)
def say_once(message: str) -> None:
    """For what is found again each time that a file is read."""
    say(message)


def progress(description: str, total: int | None, unit: str, done: int = 0) -> "tqdm[Any]":
    seconds = 0.1 if sys.stderr.isatty() else 10
    return tqdm(
        desc=description,
        unit_scale=unit == "B",
        total=total,
        initial=done,
        unit=unit,
        mininterval=seconds,
        maxinterval=60,
        ncols=100,
    )
