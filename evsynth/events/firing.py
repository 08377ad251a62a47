"""Rates back to events."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor


class Pixels:
    """Pixels that sum a rate and fire, as a sensor's sum brightness: a gamma renewal process.

    Each pixel and polarity fires when its expected count has grown by a draw from Gamma(k, 1/k), where k is
    `regularity`. The mean count is the rate's at every k; 1 is Poisson, more is steadier and less is
    burstier. Crossings are timed within a frame, and there is one random number an event.
    """

    def __init__(self, sensor: Sensor, regularity: float, rng: np.random.Generator) -> None:
        self.sensor, self.regularity, self.rng = sensor, regularity, rng
        # A uniform part of a length-biased interval: the wait of a process that has always been running.
        cells = 2 * sensor.height * sensor.width
        self._wait = (rng.random(cells) * rng.gamma(regularity + 1, 1 / regularity, cells)).astype(np.float32)

    def fire(self, rate: NDArray[np.float32], step_us: int) -> Clip:
        """The next stretch of events, for expected counts `rate`: (frames, 2, height, width)."""
        frames, cells = len(rate), len(self._wait)
        keys = _crossings(rate.reshape(frames, cells), self._wait, step_us, self.regularity, self.rng)
        keys.sort()
        t, cell = np.divmod(keys, cells)
        p, y, x = np.unravel_index(cell, rate.shape[1:])
        return Clip(
            t, x.astype(np.int16), y.astype(np.int16), p.astype(np.int8), self.sensor, frames * step_us
        )


@njit(cache=True, nogil=True)
def _crossings(
    rate: NDArray[np.float32], wait: NDArray[np.float32], step_us: int, k: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """t · cells + cell for each event. `wait` is what each cell still lacks, and is kept up to date."""
    frames, cells = rate.shape
    keys = []
    for frame in range(frames):
        for cell in range(cells):
            wait[cell] -= rate[frame, cell]
        for cell in range(cells):
            while wait[cell] < 0:
                within = int((1 + wait[cell] / rate[frame, cell]) * step_us)
                keys.append((frame * step_us + min(max(within, 0), step_us - 1)) * cells + cell)
                wait[cell] += rng.standard_gamma(k) / k
    return np.array(keys, dtype=np.int64)
