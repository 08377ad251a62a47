"""Pixels that fire by themselves."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip


class HotPixelRule(NamedTuple):
    """A pixel is hot if it has more events than `ratio` times its second busiest neighbour's, plus `margin`.

    Anything that moves excites neighbours alike. The busiest is left out, so that a hot pair is found too.
    """

    ratio: int
    margin: int


LIKELY_HOT = HotPixelRule(ratio=4, margin=12)
"""As evidence, which cleaning weighs against more."""
SURELY_HOT = HotPixelRule(ratio=5, margin=25)
"""For removing a pixel outright."""


def heat(clip: Clip, rule: HotPixelRule = LIKELY_HOT) -> NDArray[np.float32]:
    """For an event on a hot pixel, log₂ of how many times as often it fires as its neighbours; else zero."""
    return _heat(clip.x, clip.y, *clip.sensor, *rule)


@njit(cache=True, nogil=True)
def _heat(x: NDArray, y: NDArray, width: int, height: int, ratio: int, margin: int) -> NDArray[np.float32]:
    counts = np.zeros((height + 2, width + 2), np.int32)
    for i in range(len(x)):
        counts[y[i] + 1, x[i] + 1] += 1
    of_pixel = np.zeros((height, width), np.float32)
    for row in range(height):
        for column in range(width):
            own, most, second = counts[row + 1, column + 1], 0, 0
            if own > margin:
                for k in (0, 1, 2, 3, 5, 6, 7, 8):
                    count = counts[row + k // 3, column + k % 3]
                    most, second = max(most, count), max(second, min(most, count))
                if own > ratio * second + margin:
                    of_pixel[row, column] = np.log2(own / (second + 1))
    of_event = np.empty(len(x), np.float32)
    for i in range(len(x)):
        of_event[i] = of_pixel[y[i], x[i]]
    return of_event
