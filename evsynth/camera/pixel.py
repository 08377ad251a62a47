"""The DVS pixel: a stream of frames in, events out, each marked as signal or noise."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor
from evsynth.events.noise import NOISE

DARK = np.float32(0.005)
"""The photodiode's dark current, as a share of white. It keeps the logarithm of black finite."""

STRETCH = 5
"""Frames that are exposed together."""


class _Cells(NamedTuple):
    """The state of every pixel, row after row. Rates are per µs."""

    level: NDArray[np.float32]
    stored: NDArray[np.float32]
    on: NDArray[np.float32]
    off: NDArray[np.float32]
    leak: NDArray[np.float32]
    shot: NDArray[np.float32]
    next_shot: NDArray[np.float64]
    blind_until: NDArray[np.float64]


@dataclass(frozen=True)
class PixelModel:
    """A sensor's settings. Thresholds are in natural log intensity, and noise rates are for each pixel."""

    on_threshold: float = 0.2
    off_threshold: float = 0.22
    mismatch: float = 0.12
    """The standard deviation of the logarithm of a threshold, from pixel to pixel."""
    bandwidth_hz: float = 600.0
    """The photoreceptor's cut-off on white. It falls with the light, to a tenth on black."""
    refractory_us: float = 300.0
    leak_hz: float = 0.1
    """The stored level drifts, so a pixel in steady light fires ON at this rate, like a clock."""
    shot_hz: float = 0.3
    """Poisson events of either polarity."""
    noise_spread: float = 0.4
    """The standard deviation of the logarithm of a noise rate, from pixel to pixel."""
    hot_share: float = 0.0003
    hot_hz: float = 100.0
    """Half of the hot pixels leak at about this rate, and half have that much shot noise."""

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 0 or 0 in (self.on_threshold, self.off_threshold, self.bandwidth_hz):
            raise ValueError(f"Thresholds and bandwidth must be positive, and nothing negative: {self}")

    def without_noise(self) -> Self:
        return replace(self, leak_hz=0.0, shot_hz=0.0, hot_share=0.0)


def expose(
    frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator
) -> Iterator[Clip]:
    """Yield the events of a few steps at a time, timed from the first frame, with the column `noise`.

    A frame is (height, width) of linear intensity, 0 for black and 1 for white. Log intensity is taken to
    change linearly within a step, so edges should move by about a pixel a step or less.
    """
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        return
    height, width = np.shape(first)
    cells, start = _manufacture(np.log(_light([first], (height, width)))[0], model, rng), 0
    pace = np.float32(2e-6 * np.pi * step_us * model.bandwidth_hz)
    while stretch := list(islice(frames, STRETCH)):
        light = _light(stretch, (height, width))
        events = _steps(cells, light, np.log(light), pace, start, step_us, model.refractory_us, rng)
        t, pixel, p, noise = events[np.argsort(events[:, 0], kind="stable")].T
        y, x = np.divmod(pixel.astype(np.int32), width)
        start += len(stretch) * step_us
        columns = t.copy(), x.astype(np.int16), y.astype(np.int16), p.astype(np.int8)
        yield Clip(*columns, Sensor(width, height), start, {NOISE: noise > 0})


def record(frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator) -> Clip:
    """All the events of `expose`, as one clip that lasts from the first frame to the last."""
    steps = list(expose(frames, step_us, model, rng))
    if not steps:
        raise ValueError("A recording takes two frames or more.")
    t, x, y, p = (np.concatenate([getattr(step, name) for step in steps]) for name in "txyp")
    noise = np.concatenate([step.columns[NOISE] for step in steps])
    return replace(steps[-1], t=t, x=x, y=y, p=p, columns={NOISE: noise})


def _light(frames: list[NDArray], shape: tuple[int, int]) -> NDArray[np.float32]:
    """What the photodiodes see: (frames, pixels)."""
    if odd := {np.shape(frame) for frame in frames} - {shape}:
        raise ValueError(f"A frame has the shape {odd.pop()}, and the first {shape}.")
    light = np.array(frames, np.float32).reshape(len(frames), -1)
    if not np.isfinite(light.sum()):
        raise ValueError("A frame holds a value that is not finite.")
    return np.add(np.maximum(light, 0, out=light), DARK, out=light)


def _manufacture(level: NDArray[np.float32], model: PixelModel, rng: np.random.Generator) -> _Cells:
    """Draw each pixel's own thresholds and noise, and settle it on the first frame."""

    def varied(mean: float, spread: float) -> NDArray[np.float32]:
        return (mean * rng.lognormal(-(spread**2) / 2, spread, level.shape)).astype(np.float32)

    on, off = varied(model.on_threshold, model.mismatch), varied(model.off_threshold, model.mismatch)
    lot, hot_hz = rng.random(level.shape), varied(model.hot_hz, model.noise_spread)
    leak = 1e-6 * on * np.where(lot < model.hot_share / 2, hot_hz, varied(model.leak_hz, model.noise_spread))
    shot = 1e-6 * np.where(1 - lot < model.hot_share / 2, hot_hz, varied(model.shot_hz, model.noise_spread))
    with np.errstate(divide="ignore"):
        next_shot = rng.exponential(size=level.shape) / shot
    # A leaking pixel starts at a random phase, or all would first fire together.
    stored = (level - (leak > 0) * rng.random(level.shape) * on).astype(np.float32)
    return _Cells(
        level, stored, on, off, leak, shot.astype(np.float32), next_shot, np.full(level.shape, -1.0)
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _steps(
    cells: _Cells,
    light: NDArray,
    log_light: NDArray,
    pace: np.float32,
    start: int,
    step: int,
    refractory: float,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """Advance every pixel by a step for each frame. Returns a row of t, pixel, p and noise for each event.

    The level runs as `first + slope·(t − start)`. An event fires when it lies a threshold from the stored
    level; the pixel is then blind for the refractory period, at whose end it stores the level anew. A
    crossing counts as noise when the leak was closing the gap faster than the light was.
    """
    level, stored, on, off, leak, shot, next_shot, blind_until = cells
    events = [0 for _ in range(0)]  # Empty, but of a type that Numba can tell.
    stirring = np.empty(len(level), np.bool_)
    for frame in range(len(log_light)):
        end = start + step
        firsts = level.copy()
        _follow(level, light[frame], log_light[frame], pace)
        _mark(cells, float(start), float(end), stirring)
        for i in range(len(level)):
            if not stirring[i]:
                continue
            first, slope, now = firsts[i], (level[i] - firsts[i]) / step, float(start)
            while blind_until[i] < end:
                if blind_until[i] >= now:
                    now = blind_until[i]
                    stored[i] = first + slope * (now - start)
                gap, drift = first + slope * (now - start) - stored[i], slope + leak[i]
                crossing = float(end)
                if drift != 0 and not -off[i] < gap + drift * (end - now) < on[i]:
                    crossing = now + max(((on[i] if drift > 0 else -off[i]) - gap) / drift, 0.0)
                while next_shot[i] < now:
                    next_shot[i] = now + rng.exponential() / shot[i]
                if min(crossing, next_shot[i]) >= end:
                    stored[i] -= leak[i] * (end - now)
                    break
                if crossing <= next_shot[i]:
                    now, rising, noise = crossing, drift > 0, drift > 0 and leak[i] > slope
                else:
                    now, rising, noise = next_shot[i], rng.random() < 0.5, True
                    next_shot[i] += rng.exponential() / shot[i]
                for value in (int(now), i, int(rising), int(noise)):
                    events.append(value)
                blind_until[i] = now + refractory
        start = end
    return np.array(events).reshape(-1, 4)


@njit(cache=True, nogil=True, error_model="numpy")
def _follow(level: NDArray, light: NDArray, log_light: NDArray, pace: np.float32) -> None:
    """Move each level towards its light, until e^−x of the gap is left. A series stands in for e^x, and no
    loop here or in `_mark` has a branch, so that they run on several pixels at once."""
    one = np.float32(1)
    for i in range(len(level)):
        x = pace * (np.float32(0.1) + np.float32(0.9) * light[i])
        growth = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
        level[i] = log_light[i] + (level[i] - log_light[i]) / growth


@njit(cache=True, nogil=True)
def _mark(cells: _Cells, start: float, end: float, stirring: NDArray) -> None:
    """Mark the few pixels that may fire or wake before `end`, and let the others leak."""
    level, stored, on, off, leak, _, next_shot, blind_until = cells
    step = np.float32(end - start)
    for i in range(len(level)):
        gap = level[i] - stored[i] + leak[i] * step
        stirring[i] = (gap >= on[i]) | (gap <= -off[i]) | (next_shot[i] < end) | (blind_until[i] >= start)
    for i in range(len(level)):
        stored[i] -= leak[i] * step * np.float32(not stirring[i])
