"""Being told to stop: by Ctrl-C, by `kill` or by a terminal that closes."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
ECHO_SECONDS = 2
"""A wrapper such as `timeout` sends one signal twice, and so does a hurried hand."""


def leave(number: int, _frame: FrameType | None = None) -> None:
    """Unwind, so that unfinished files are removed, and exit with the status that a shell expects."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


@contextmanager
def handled(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, stays so. Only the main thread gets signals."""
    in_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in SIGNALS if in_main and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def deferred(answer: str = "") -> Iterator[list[int]]:
    """Yield a list that a signal fills, and act on it after the block. A later signal does not wait."""
    received: list[int] = []
    since = 0.0

    def note(number: int, _frame: FrameType | None) -> None:
        nonlocal since
        if not received:
            received.append(number)
            since = time.monotonic()
            with suppress(OSError):
                os.write(2, answer.encode())
        elif time.monotonic() - since > ECHO_SECONDS:
            leave(number)

    with handled(note):
        yield received
    if received:
        signal.raise_signal(received[0])


def ignore_interrupts() -> None:
    """For a worker: Ctrl-C reaches it too, and is its parent's to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
