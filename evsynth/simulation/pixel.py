"""The DVS pixel: a stream of frames in, events out, each marked as signal or noise."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor

DARK = np.float32(0.005)
"""The photodiode's dark current, as a share of white. It keeps the logarithm of black finite."""

_CELL = np.dtype(
    [(name, np.float32) for name in ("level", "stored", "on", "off", "leak", "shot")]
    + [("next_shot", np.float64), ("blind_until", np.float64)]
)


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


class Recording(NamedTuple):
    """A clip, and which of its events are noise."""

    clip: Clip
    noise: NDArray[np.bool_]


def expose(
    frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator
) -> Iterator[Recording]:
    """Yield the events between each frame and the next, timed from the first frame.

    A frame is (height, width) of linear intensity, 0 for black and 1 for white. Log intensity is taken to
    change linearly within a step, so edges should move by about a pixel a step or less.
    """
    cells = None
    for index, frame in enumerate(frames):
        light = np.maximum(np.asarray(frame, np.float32), 0) + DARK
        if not np.isfinite(light.sum()):
            raise ValueError(f"Frame {index} holds a value that is not finite.")
        if cells is None:
            cells = _manufacture(np.log(light), model, rng)
            continue
        if light.shape != cells.shape:
            raise ValueError(f"Frame {index} has the shape {light.shape}, and the first {cells.shape}.")
        cutoff = np.float32(model.bandwidth_hz) * (0.1 + 0.9 * light)
        lag = np.exp(np.float32(-2e-6 * np.pi * step_us) * cutoff)
        start = (index - 1) * step_us
        t, x, y, p, noise = _step(cells, np.log(light), lag, start, step_us, model.refractory_us, rng).T
        order = np.argsort(t, kind="stable")
        columns = t.astype(np.int64), x.astype(np.int16), y.astype(np.int16), p.astype(np.int8)
        clip = Clip(*columns, Sensor(*cells.shape[::-1]), start + step_us)
        yield Recording(clip.select(order), noise[order] > 0)


def record(frames: Iterable[NDArray], step_us: int, model: PixelModel, rng: np.random.Generator) -> Recording:
    """All the events of `expose`, as one clip that lasts from the first frame to the last."""
    steps = list(expose(frames, step_us, model, rng))
    if not steps:
        raise ValueError("A recording takes two frames or more.")
    t, x, y, p = (np.concatenate([getattr(step.clip, name) for step in steps]) for name in "txyp")
    clip = replace(steps[-1].clip, t=t, x=x, y=y, p=p)
    return Recording(clip, np.concatenate([step.noise for step in steps]))


def add_noise(clip: Clip, hz: float, rng: np.random.Generator) -> Recording:
    """Mix in uniform Poisson noise of `hz` events a second and pixel, and mark those events alone."""
    n = rng.poisson(hz * clip.sensor.width * clip.sensor.height * clip.duration_us * 1e-6)
    columns: tuple[NDArray, ...] = clip.t, clip.x, clip.y, clip.p
    t, x, y, p = (
        np.concatenate([column, rng.integers(high, size=n, dtype=column.dtype)])
        for column, high in zip(columns, (max(clip.duration_us, 1), *clip.sensor, 2), strict=True)
    )
    order = np.argsort(t, kind="stable")
    return Recording(replace(clip, t=t, x=x, y=y, p=p).select(order), order >= len(clip))


def _manufacture(level: NDArray[np.float32], model: PixelModel, rng: np.random.Generator) -> NDArray[np.void]:
    """Draw each pixel's own thresholds and noise, and settle it on the first frame. Rates become per µs."""

    def varied(mean: float, spread: float) -> NDArray[np.float64]:
        return mean * rng.lognormal(-(spread**2) / 2, spread, level.shape)

    cells = np.zeros(level.shape, _CELL)
    cells["on"] = varied(model.on_threshold, model.mismatch)
    cells["off"] = varied(model.off_threshold, model.mismatch)
    lot, hot_hz = rng.random(level.shape), varied(model.hot_hz, model.noise_spread)
    leak_hz = np.where(lot < model.hot_share / 2, hot_hz, varied(model.leak_hz, model.noise_spread))
    shot_hz = np.where(1 - lot < model.hot_share / 2, hot_hz, varied(model.shot_hz, model.noise_spread))
    cells["leak"] = leak_hz * 1e-6 * cells["on"]
    cells["shot"] = shot_hz * 1e-6
    with np.errstate(divide="ignore"):
        cells["next_shot"] = rng.exponential(size=level.shape) / cells["shot"]
    cells["level"] = level
    # A leaking pixel starts at a random phase, or all would first fire together.
    cells["stored"] = level - (leak_hz > 0) * rng.random(level.shape) * cells["on"]
    cells["blind_until"] = -1
    return cells


@njit(cache=True, nogil=True)
def _step(
    cells: NDArray,
    log_light: NDArray,
    lag: NDArray,
    start: int,
    step: int,
    refractory: float,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """Advance every pixel by one step. Returns a row of t, x, y, p and noise for each event.

    The level runs as `first + slope·(t − start)`. An event fires when it lies a threshold from the stored
    level; the pixel is then blind for the refractory period, at whose end it stores the level anew. A
    crossing counts as noise when the leak was closing the gap faster than the light was.
    """
    events = [0 for _ in range(0)]  # Empty, but of a type that Numba can tell.
    end = start + step
    for y in range(cells.shape[0]):
        for x in range(cells.shape[1]):
            cell = cells[y, x]
            first = cell.level
            cell.level = log_light[y, x] + lag[y, x] * (first - log_light[y, x])
            slope = (cell.level - first) / step
            now = float(start)
            while cell.blind_until < end:
                if cell.blind_until >= now:
                    now = cell.blind_until
                    cell.stored = first + slope * (now - start)
                gap, drift = first + slope * (now - start) - cell.stored, slope + cell.leak
                crossing = float(end)
                if drift != 0 and not -cell.off < gap + drift * (end - now) < cell.on:
                    crossing = now + max(((cell.on if drift > 0 else -cell.off) - gap) / drift, 0.0)
                while cell.next_shot < now:
                    cell.next_shot = now + rng.exponential() / cell.shot
                if min(crossing, cell.next_shot) >= end:
                    cell.stored -= cell.leak * (end - now)
                    break
                if crossing <= cell.next_shot:
                    now, on, noise = crossing, drift > 0, drift > 0 and cell.leak > slope
                else:
                    now, on, noise = cell.next_shot, rng.random() < 0.5, True
                    cell.next_shot += rng.exponential() / cell.shot
                for value in (int(now), x, y, int(on), int(noise)):
                    events.append(value)
                cell.blind_until = now + refractory
    return np.array(events).reshape(-1, 5)
