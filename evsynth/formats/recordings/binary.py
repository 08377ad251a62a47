"""What the camera formats share: a header of text lines, records of one size, a clock that wraps."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evsynth.formats.recordings.recording import cut_off


def records(path: Path, start: int, record_bytes: int, count: int) -> Iterator[NDArray[np.uint8]]:
    """The bytes from `start` on, `count` whole records at a time."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        left = file.seek(0, os.SEEK_END) - start
        if left % record_bytes:
            raise cut_off("in the middle of an event")
        file.seek(start)
        while left > 0:
            block = np.empty(min(left, count * record_bytes), np.uint8)
            if file.readinto(block.data) != len(block):
                raise cut_off("while it is being read")
            left -= len(block)
            yield block
