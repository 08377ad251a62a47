"""Tell signal from sensor noise with a graph cut over events."""

from typing import Literal

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.cleaning.cut import Edges, cut
from evsynth.cleaning.noise import background_rates
from evsynth.events.clip import Clip

DECAY_US = 15_000.0


def denoise(clip: Clip, method: Literal["trace", "paper"] = "trace") -> Clip:
    """The events of `clip` that are signal, on the same sensor and clock."""
    if method != "trace":
        raise NotImplementedError(method)
    if not len(clip):
        return clip
    before, previous = _density(clip.t, clip.x, clip.y, *clip.sensor)
    after, _ = _density(clip.t[-1] - clip.t[::-1], clip.x[::-1].copy(), clip.y[::-1].copy(), *clip.sensor)
    expected = background_rates(clip).sum() * 49 * 2 * DECAY_US * 1e-6
    unary = (before + after[::-1] - expected) / np.sqrt(expected / 2 + 0.01) - 2
    a = np.flatnonzero(previous >= 0).astype(np.int32)
    weight = np.exp((clip.t[previous[a]] - clip.t[a]) / DECAY_US).astype(np.float32)
    return clip.select(cut(unary.astype(np.float32), Edges(a, previous[a], weight)).signal)


@njit(cache=True, nogil=True)
def _density(t: NDArray, x: NDArray, y: NDArray, width: int, height: int) -> tuple[NDArray, NDArray]:
    """The decayed count of earlier events within 7×7 pixels, and the latest of those events."""
    level = np.zeros((height + 6, width + 6))
    latest = np.full(level.shape, -1, np.int32)
    density, previous = np.zeros(len(t)), np.empty(len(t), np.int32)
    origin = 0
    for i in range(len(t)):
        if t[i] - origin > 100 * DECAY_US:
            level *= np.exp((origin - t[i]) / DECAY_US)
            origin = t[i]
        gain = np.exp((t[i] - origin) / DECAY_US)
        density[i] = level[y[i] : y[i] + 7, x[i] : x[i] + 7].sum() / gain
        previous[i] = latest[y[i] : y[i] + 7, x[i] : x[i] + 7].max()
        level[y[i] + 3, x[i] + 3] += gain
        latest[y[i] + 3, x[i] + 3] = i
    return density, previous
