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

    def __init__(self, sensor: Sensor, patch: int, regularity: float, rng: np.random.Generator) -> None:
        self.sensor, self.regularity, self.rng = sensor, regularity, rng
        row, column, p, y, x = np.indices(
            (-(-sensor.height // patch), -(-sensor.width // patch), 2, patch, patch)
        )
        x, y = (column * patch + x).ravel(), (row * patch + y).ravel()
        self._x, self._y, self._p = x.astype(np.int16), y.astype(np.int16), p.astype(np.int8).ravel()
        # A uniform part of a length-biased interval: the wait of a process that has always been running.
        wait = rng.random(len(x)) * rng.gamma(regularity + 1, 1 / regularity, len(x))
        wait[(x >= sensor.width) | (y >= sensor.height)] = np.inf
        self._wait = wait.astype(np.float32).reshape(-1, 2 * patch**2)

    def fire(self, rate: NDArray[np.float32], step_us: int) -> Clip:
        """The next stretch of events, for expected counts in the order in which a decoder leaves them:
        (spans, rows of patches, columns of patches, frames, 2, patch, patch)."""
        spans, frames, bits = len(rate), rate.shape[3], len(self._x).bit_length()
        rate = rate.reshape(spans, len(self._wait), frames, -1)
        keys = _crossings(rate, self._wait, step_us, bits, self.regularity, self.rng)
        keys.sort()
        cell = keys & (2**bits - 1)
        return Clip(
            keys >> bits, self._x[cell], self._y[cell], self._p[cell], self.sensor, spans * frames * step_us
        )


@njit(cache=True, nogil=True, error_model="numpy")
def _crossings(
    rate: NDArray[np.float32],
    wait: NDArray[np.float32],
    step_us: int,
    bits: int,
    k: float,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """t · 2^bits + cell for each event. `wait` is what each cell still lacks, and is kept up to date."""
    spans, patches, frames, members = rate.shape
    keys, totals = [], np.empty(members, np.float32)
    for span in range(spans):
        for patch in range(patches):
            totals[:] = 0
            for frame in range(frames):
                for member in range(members):
                    totals[member] += rate[span, patch, frame, member]
            for member in range(members):
                left = wait[patch, member]
                if left >= totals[member]:
                    wait[patch, member] = left - totals[member]
                    continue
                for frame in range(frames):
                    left -= rate[span, patch, frame, member]
                    while left < 0:
                        within = int((1 + left / rate[span, patch, frame, member]) * step_us)
                        t = (span * frames + frame) * step_us + min(max(within, 0), step_us - 1)
                        keys.append(t << bits | (patch * members + member))
                        # Gamma(½) is half the square of a normal, which is far quicker to draw.
                        left += rng.standard_normal() ** 2 if k == 0.5 else rng.standard_gamma(k) / k
                wait[patch, member] = left
    return np.array(keys, dtype=np.int64)
