"""What a clip says of its own sensor's background noise."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip

TILE = 4
QUIET_SHARE = 0.2
FEWEST_BLOCKS = 128
LOWEST_RATE = 0.002
PATCHINESS, FAINT_HZ = 6, 0.4


def background_rates(clip: Clip) -> NDArray[np.float64]:
    """The rate of background noise in events a second and pixel, OFF then ON.

    Noise is a Poisson floor under everything else, so it shows in the quietest blocks of space and time,
    however much of the sensor an object covers. Signal can only raise the estimate, so of several block
    sizes the one with the lowest upper bound wins.
    """
    tile, bins = TILE, 1
    while tile < min(clip.sensor) // 2 and _tiles(clip, tile) > max(len(clip) // 4, FEWEST_BLOCKS):
        tile *= 2
    width, height = (min(tile, side) for side in clip.sensor)
    while _tiles(clip, tile) * bins * 2 <= max(len(clip) // 4, FEWEST_BLOCKS):
        bins *= 2
    shape = (2, bins, clip.sensor.height // height, clip.sensor.width // width)
    counts = _count(
        clip.t, clip.x, clip.y, clip.p, clip.duration_us, width, height, np.zeros(shape, np.int32)
    )
    volume = width * height * clip.duration_us * 1e-6 / bins
    rates, bounds = np.zeros(2), np.full(2, np.inf)
    while True:
        for p in range(2):
            mean, bound = _floor(counts[p])
            if bound / volume < bounds[p]:
                rates[p], bounds[p] = mean / volume, bound / volume
        if counts[0].size < 2 * FEWEST_BLOCKS:
            return np.maximum(rates, LOWEST_RATE)
        axis = 1 if counts.shape[1] > 1 else 2 + int(counts.shape[3] > counts.shape[2])
        pairs = np.moveaxis(counts, axis, 0)
        counts, volume = np.moveaxis(pairs[:-1:2] + pairs[1::2], 0, axis), 2 * volume


def allow_for_patches(clip: Clip, rates: NDArray[np.float64]) -> NDArray[np.float64]:
    """Raise faint rates: a real sensor's faint noise is several times as strong on the whole as at its floor.

    Noise reaches every part of the sensor, so a clip with one silent sixteenth is left as it is.
    """
    if rates.sum() >= FAINT_HZ:
        return rates
    width, height = (max(side // 4, 1) for side in clip.sensor)
    counts = np.zeros((2, 1, clip.sensor.height // height, clip.sensor.width // width), np.int32)
    _count(clip.t, clip.x, clip.y, clip.p, clip.duration_us, width, height, counts)
    quietest = counts.sum(axis=0).min() / (width * height * clip.duration_us * 1e-6)
    return rates * max(min(PATCHINESS * min(quietest, rates.sum()), FAINT_HZ) / rates.sum(), 1)


def _tiles(clip: Clip, tile: int) -> int:
    return max(clip.sensor.width // tile, 1) * max(clip.sensor.height // tile, 1)


def _floor(counts: NDArray[np.int32]) -> tuple[float, float]:
    """The mean of a Poisson law fitted to the lowest counts alone, and an upper bound on it.

    With h(k) blocks of k events, k·h(k) = mean·h(k − 1), which summed over the low k gives the mean.
    """
    h = np.bincount(counts.ravel(), minlength=1)
    below = np.cumsum(h)
    top = int(np.searchsorted(below, QUIET_SHARE * counts.size))
    h = h[: top + 2]
    mean = float(h @ np.arange(len(h)) / below[top])
    return mean, mean + 3 * (np.sqrt(mean * (1 + mean) / below[top]) + 1 / below[top])


@njit(cache=True, nogil=True)
def _count(
    t: NDArray, x: NDArray, y: NDArray, p: NDArray, duration: int, width: int, height: int, counts: NDArray
) -> NDArray:
    _, bins, rows, columns = counts.shape
    row, column = np.arange(y.max() + 1) // height, np.arange(x.max() + 1) // width
    per_us = bins / duration
    for i in range(len(t)):
        if row[y[i]] < rows and column[x[i]] < columns:
            counts[p[i], min(int(t[i] * per_us), bins - 1), row[y[i]], column[x[i]]] += 1
    return counts
