"""What a sensor does between frames: its bursts, its refractory period and its stray events."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip

LEVELS, REFITS = 48, 2
LONELY_US = 10_000
NEVER = -(2**62)

IntervalMap = Sequence[Sequence[float]]
"""Rising intervals in µs, and then what each becomes."""


def intervals(clip: Clip) -> NDArray[np.int64]:
    """The time from each event to the one before it at its pixel, of either polarity."""
    gaps = _gaps(clip.t, _pixels(clip), clip.sensor.width * clip.sensor.height)
    return gaps[gaps < clip.duration_us]


def fit_intervals(drawn: Sequence[Clip], real: Sequence[Clip], longest_us: int) -> list[list[float]] | None:
    """The map under which the `drawn` clips' intervals below `longest_us` get the real clips' quantiles.
    None if there are too few of them."""

    def short(clips: Iterable[Clip]) -> NDArray[np.int64]:
        return np.concatenate([gaps[gaps < longest_us] for gaps in map(intervals, clips)])

    def quantiles(gaps: NDArray[np.int64]) -> list[float]:
        return [*np.quantile(gaps, np.arange(LEVELS) / LEVELS).tolist(), float(longest_us)]

    ours, theirs = short(drawn), short(real)
    if min(len(ours), len(theirs)) < 10 * LEVELS:
        return None
    before, wanted = quantiles(ours), quantiles(theirs)
    after = wanted
    # Moving a burst also changes the intervals at its ends, which the map must make up for.
    for _ in range(REFITS):
        reached = quantiles(short(retimed(clip, [before, after]) for clip in drawn))
        after = np.interp(after, reached, wanted).round(1).tolist()
    return [before, after]


def retimed(clip: Clip, interval_map: IntervalMap) -> Clip:
    """Stretch or shrink the intervals within each burst, about the burst's mean time.

    A burst is a run of one pixel's events whose intervals the map covers. It ends once it has lasted as long
    as the longest of those, so that no event strays far.
    """
    before, after = interval_map
    # A table is several times as quick as a search.
    grain = max(1, round(before[-1] / 4096))
    table = np.interp(np.arange(0, before[-1], grain) + grain // 2, before, after).round().astype(np.int64)
    t = _retimed(clip.t, _pixels(clip), clip.sensor.width * clip.sensor.height, table, grain)
    inside = np.flatnonzero((t >= 0) & (t < clip.duration_us))
    return replace(clip, t=t).select(inside[np.argsort(t[inside], kind="stable")])


def noise_hz(clip: Clip) -> float:
    """The rate of uniform noise, in events a second and pixel, that would make as many lonely events as the
    clip has: those with no other at their own or a neighbouring pixel within 10 ms."""
    return _noise(clip)[1]


def quietened(clip: Clip, hz: float, rng: np.random.Generator) -> tuple[Clip, float]:
    """The clip without as many lonely events as it has over `hz`, and the rate that it lacks of `hz`."""
    lonely, own = _noise(clip)
    if own <= hz:
        return clip, hz - own
    return clip.select(~lonely | (rng.random(len(clip), np.float32) * own < hz)), 0.0


def _noise(clip: Clip) -> tuple[NDArray[np.bool_], float]:
    lonely, free_us = _lonely(clip.t, clip.x, clip.y, *clip.sensor, clip.duration_us)
    pixel_us = clip.sensor.width * clip.sensor.height * clip.duration_us
    return lonely, 1e6 * int(lonely.sum()) / max(free_us, pixel_us / 10, 1)


def _pixels(clip: Clip) -> NDArray[np.int32]:
    return clip.y.astype(np.int32) * clip.sensor.width + clip.x


@njit(cache=True, nogil=True)
def _gaps(t: NDArray, pixel: NDArray, pixels: int) -> NDArray[np.int64]:
    last, gaps = np.full(pixels, NEVER), np.empty(len(t), np.int64)
    for i in range(len(t)):
        gaps[i], last[pixel[i]] = t[i] - last[pixel[i]], t[i]
    return gaps


@njit(cache=True, nogil=True)
def _retimed(t: NDArray, pixel: NDArray, pixels: int, table: NDArray, grain: int) -> NDArray[np.int64]:
    """A burst goes by the number of its first event."""
    last, moved, burst = np.full(pixels, -1), t.copy(), np.arange(len(t))
    drift, size = np.zeros(len(t), np.int64), np.zeros(len(t), np.int64)
    for i in range(len(t)):
        earlier, last[pixel[i]] = last[pixel[i]], i
        step = (t[i] - t[earlier]) // grain
        if earlier >= 0 and step < len(table) and t[earlier] - t[burst[earlier]] < grain * len(table):
            moved[i], burst[i] = moved[earlier] + table[step], burst[earlier]
        drift[burst[i]] += moved[i] - t[i]
        size[burst[i]] += 1
    return moved - drift[burst] // size[burst]


@njit(cache=True, nogil=True)
def _lonely(
    t: NDArray, x: NDArray, y: NDArray, width: int, height: int, duration: int
) -> tuple[NDArray[np.bool_], int]:
    """Which events are lonely, and the time, summed over pixels, in which one more would have been."""
    stirred, free = np.full((height + 2, width + 2), -LONELY_US), np.zeros((height + 2, width + 2), np.int64)
    latest, lonely = np.full((height + 2, width + 2), len(t)), np.empty(len(t) + 1, np.bool_)
    for i in range(len(t)):
        lonely[i] = t[i] - stirred[y[i] + 1, x[i] + 1] >= LONELY_US
        for row in range(y[i], y[i] + 3):
            for column in range(x[i], x[i] + 3):
                gap = t[i] - stirred[row, column]
                if gap < LONELY_US:
                    lonely[latest[row, column]] = False
                free[row, column] += max(gap - 2 * LONELY_US, 0)
                stirred[row, column], latest[row, column] = t[i], len(t)
        latest[y[i] + 1, x[i] + 1] = i
    free += np.maximum(duration - stirred - LONELY_US, 0)
    return lonely[:-1], free[1:-1, 1:-1].sum()
