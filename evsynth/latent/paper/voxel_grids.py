"""Text-to-Events' frames, which each hold a fixed number of events, and so have no clock."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor

CLOCK_POINTS = 49


def voxel_grids(clip: Clip, events: int, bins: int, size: Sensor, halvings: int = 0) -> NDArray[np.float32]:
    """Counts for each slice of `events` events: (slices, 2 · bins, height, width), OFF bins and then ON.

    A slice's first event is at τ = 0 and its last at τ = 1, and a bin is 1 / `bins` long. The last slice
    holds what is left. The sensor, halved `halvings` times, lies at the top left of `size`.
    """
    number = np.arange(len(clip)) // events
    first, last = clip.t[number * events], clip.t[np.minimum((number + 1) * events, len(clip)) - 1]
    channel = bins * clip.p.astype(np.int64) + np.minimum(
        (clip.t - first) * bins // np.maximum(last - first, 1), bins - 1
    )
    shape = (max(1, -(-len(clip) // events)), 2 * bins, size.height, size.width)
    places = np.ravel_multi_index((number, channel, clip.y >> halvings, clip.x >> halvings), shape)
    return np.bincount(places, minlength=np.prod(shape)).astype(np.float32).reshape(shape)


def fit_clock(clips: Iterable[Clip]) -> list[float]:
    """By what share of its duration the average clip has had 0, 1/48, … all of its events."""
    shares = np.linspace(0, 1, CLOCK_POINTS)
    times = [np.quantile(clip.t, shares) / clip.duration_us for clip in clips if len(clip)]
    return np.mean(times or [shares], axis=0).tolist()


def bernoulli_events(
    chances: NDArray[np.float32],
    boost: float,
    clock: Sequence[float],
    duration_us: int,
    rng: np.random.Generator,
) -> Clip:
    """An event in each voxel of (slices, 2 · bins, height, width) with its chance times `boost`.

    The slices share the clip's events in proportion to their chances. An event takes a uniform place within
    its bin's share, and `clock` turns that into a time.
    """
    bins, (height, width) = chances.shape[1] // 2, chances.shape[2:]
    number, channel, y, x = np.nonzero(rng.random(chances.shape, np.float32) < boost * chances)
    weights = chances.sum((1, 2, 3), dtype=np.float64) + 1e-9
    within = (channel % bins + rng.random(len(x))) / bins
    share = (np.cumsum(weights)[number] - (1 - within) * weights[number]) / weights.sum()
    t = (np.interp(share, np.linspace(0, 1, len(clock)), clock) * (duration_us - 1)).astype(np.int64)
    return Clip.from_arrays(t, x, y, channel // bins, Sensor(width, height), duration_us)
