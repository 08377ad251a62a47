"""Waniek, von Stetten and Conradt's temporal trace graph cut. Numbers in brackets are their equations."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.cleaning.cut import Edges
from evsynth.cleaning.evidence import AROUND
from evsynth.events.clip import Clip

SHORTEST, LONGEST = 3, 5
HORIZON_US = 20_000
VARIANCE_FLOOR = 1000.0**2
KAPPA = 10.0


def graph(clip: Clip) -> tuple[NDArray[np.float32], Edges]:
    """The unary terms and edges of a clip that is not empty."""
    before = predecessors(clip)
    return weights(before, characteristic_values(clip.t, before), KAPPA)


def predecessors(clip: Clip) -> NDArray[np.int32]:
    """(events, 8): on each adjacent pixel, the latest earlier event of the same polarity, or −1."""
    return _predecessors(clip.t, clip.x, clip.y, clip.p, *clip.sensor)


def weights(
    before: NDArray[np.int32], c: NDArray[np.float64], kappa: float
) -> tuple[NDArray[np.float32], Edges]:
    """Keeping an event costs c and dropping it 1 − c [4]; an edge weighs 1 / √(dx² + dy² + (κ·dc)²) [5]."""
    e, side = np.nonzero(before >= 0)
    f = before[e, side]
    weight = 1 / np.sqrt((AROUND**2).sum(axis=1)[side] + (kappa * (c[e] - c[f])) ** 2)
    return (1 - 2 * c).astype(np.float32), Edges(e.astype(np.int32), f, weight.astype(np.float32))


@njit(cache=True, nogil=True)
def characteristic_values(t: NDArray, before: NDArray) -> NDArray[np.float64]:
    """How much each event changes its segment of least variance [2], as a KL divergence [3], at most 1.

    Every segment is visited, depth first. `sums[d]` holds the sum of the first d gaps in time, counted back
    from the event, and of their squares. Of segments that tie, the first found stands.
    """
    c = np.ones(len(t))
    path, tried, sums = np.empty(LONGEST, np.int64), np.empty(LONGEST, np.int64), np.zeros((LONGEST, 2))
    for e in range(len(t)):
        least, depth, path[0], tried[0] = np.inf, 0, e, 0
        while depth >= 0:
            if depth == LONGEST - 1 or tried[depth] == 8:
                depth -= 1
                continue
            f = before[path[depth], tried[depth]]
            tried[depth] += 1
            if f < 0:
                continue
            gap = t[path[depth]] - t[f]
            depth += 1
            path[depth], tried[depth] = f, 0
            sums[depth, 0], sums[depth, 1] = sums[depth - 1, 0] + gap, sums[depth - 1, 1] + gap * gap
            mean, variance = _moments(sums[depth, 0], sums[depth, 1], depth)
            if depth >= SHORTEST - 1 and variance < least:
                least = variance
                old_mean, old = _moments(sums[depth, 0] - sums[1, 0], sums[depth, 1] - sums[1, 1], depth - 1)
                old, new = old + VARIANCE_FLOOR, variance + VARIANCE_FLOOR
                c[e] = min((np.log(new / old) + (old + (old_mean - mean) ** 2) / new - 1) / 2, 1.0)
    return c


@njit(cache=True, nogil=True, inline="always")
def _moments(total: float, squares: float, n: int) -> tuple[float, float]:
    return total / n, (n * squares - total * total) / (n * n)


@njit(cache=True, nogil=True)
def _predecessors(
    t: NDArray, x: NDArray, y: NDArray, p: NDArray, width: int, height: int
) -> NDArray[np.int32]:
    latest = np.full((2, height + 2, width + 2), -1, np.int32)
    before = np.empty((len(t), 8), np.int32)
    for e in range(len(t)):
        for side in range(8):
            f = latest[p[e], y[e] + 1 + AROUND[side, 1], x[e] + 1 + AROUND[side, 0]]
            before[e, side] = f if f >= 0 and t[e] - t[f] <= HORIZON_US else -1
        latest[p[e], y[e] + 1, x[e] + 1] = e
    return before
