"""The graph's edges: steps along the traces that may pass through a doubtful event."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.cleaning.cut import Edges
from evsynth.cleaning.evidence import AROUND, JITTER_US, fast_log2, trace_miss
from evsynth.cleaning.network import Layers, evaluate
from evsynth.events.clip import Clip

DOUBT = 0.8
"""Links start only from events whose log-odds lie within this of even."""
HORIZON_US = np.float32(2**19)
LIGHTEST = 0.02
BATCH = 1792
STEPS = np.array([*AROUND[:8], (0, 0)])
MOST_LINKS, FEATURES = 10, 9


class Links(NamedTuple):
    """Links from the doubtful events `a` to the events `b`, and (links, FEATURES) features."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    features: NDArray[np.float32]


def find_links(clip: Clip, unary: NDArray[np.float32], rates: NDArray, hot: NDArray[np.float32]) -> Links:
    """Link each doubtful event to events of its polarity: its pixel's last and next, and on each adjacent
    pixel the one nearest in time.

    A link's features are both ends' evidence, the gap between them, and how well the opposite pixel carries
    the step on at the same speed.
    """
    return Links(*_find(clip.t, clip.x, clip.y, clip.p, *clip.sensor, unary, np.log2(rates), hot))


def weigh(links: Links, layers: Layers) -> Edges:
    weight = np.empty(len(links.a), np.float32)
    for at in range(0, len(weight), BATCH):
        weight[at : at + BATCH] = evaluate(layers, links.features[at : at + BATCH].T[None])[0, 0]
    # Two doubtful events mostly link to each other, and one tie must not count twice.
    weight[links.features[:, 2] < DOUBT] *= 0.5
    heavy = np.flatnonzero(weight > LIGHTEST)
    return Edges(links.a[heavy], links.b[heavy], weight[heavy])


@njit(cache=True, nogil=True)
def _find(
    t: NDArray,
    x: NDArray,
    y: NDArray,
    p: NDArray,
    width: int,
    height: int,
    unary: NDArray,
    log_rates: NDArray,
    hot: NDArray,
) -> tuple[NDArray, NDArray, NDArray]:
    # For each pixel and polarity, its latest event and its next.
    ends = np.full((2, height + 2, width + 2, 2), -1, np.int32)
    following, room = np.empty(len(t), np.int32), 0
    for i in range(len(t) - 1, -1, -1):
        if not hot[i]:
            following[i] = ends[p[i], y[i] + 1, x[i] + 1, 1]
            ends[p[i], y[i] + 1, x[i] + 1, 1] = i
            room += MOST_LINKS * (abs(unary[i]) < DOUBT)
    a, b, features = (
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty((room, FEATURES), np.float32),
    )
    other, gap, n = np.empty((9, 2), np.int32), np.empty((9, 2), np.float32), 0
    for i in range(len(t)):
        if hot[i]:
            continue
        ends[p[i], y[i] + 1, x[i] + 1, 1] = following[i]
        if abs(unary[i]) < DOUBT:
            for c in range(9):
                for way in range(2):
                    j = other[c, way] = ends[p[i], y[i] + 1 + STEPS[c, 1], x[i] + 1 + STEPS[c, 0], way]
                    gap[c, way] = (
                        min(np.float32(abs(t[j] - t[i])) + JITTER_US, HORIZON_US) if j >= 0 else HORIZON_US
                    )
            for k in range(MOST_LINKS):
                c, way, opposite = (k, int(gap[k, 1] < gap[k, 0]), k ^ 1) if k < 8 else (8, k - 8, 8)
                j, step = other[c, way], fast_log2(gap[c, way])
                belief = min(max(unary[j], np.float32(-6)), np.float32(6))
                a[n], b[n] = i, j
                features[n, 0], features[n, 1], features[n, 2] = unary[i], belief, abs(belief)
                features[n, 3], features[n, 4] = step, fast_log2(gap[c, 1 - way])
                features[n, 5] = fast_log2(trace_miss(gap[c, way], gap[opposite, 1 - way])) - step
                features[n, 6], features[n, 7], features[n, 8] = log_rates[p[i]], c >= 4, c == 8
                n += gap[c, way] < HORIZON_US
        ends[p[i], y[i] + 1, x[i] + 1, 0] = i
    return a[:n], b[:n], features[:n]
