"""Small procedural scenes, as streams of frames for the pixel model.

Each takes a sensor, the frames' times in seconds and a generator that decides everything else. Sizes and
speeds are in proportion to the sensor's height.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Sensor

Frames = Iterator[NDArray[np.float32]]
Scene = Callable[[Sensor, NDArray[np.float64], np.random.Generator], Frames]

SIDE = 256
"""A texture's side in texels. Textures wrap around."""


def falling_pen(sensor: Sensor, times: NDArray[np.float64], rng: np.random.Generator) -> Frames:
    """A dark pen falls past a white wall, turning a little. It crosses the view in about 0.3 s."""
    width, height = sensor
    x, tilt, spin = rng.uniform(0.4, 0.6) * width, rng.uniform(-0.6, 0.6), rng.uniform(-2, 2)
    pen = np.full((SIDE, SIDE), rng.uniform(0.1, 0.25), np.float32)
    for t in times:
        frame = np.full((height, width), 0.9, np.float32)
        y = (-0.1 + t + 10 * t**2) * height
        _paint(frame, pen, 1.0, x, y, tilt + spin * t, 0.3 * height, 0.02 * height, 0.02 * height)
        yield frame


def moving_shapes(sensor: Sensor, times: NDArray[np.float64], rng: np.random.Generator) -> Frames:
    """Two to six textured boxes and discs glide and turn before a still wall, each at its own speed."""
    size, n = np.array(sensor), rng.integers(2, 7)
    wall = _wall(sensor, rng)
    textures = [_texture(rng, rng.uniform(0.1, 0.6)) for _ in range(n)]
    halves = rng.uniform(0.04, 0.16, (n, 2)) * sensor.height
    corners = halves.min(axis=1) * rng.integers(2, size=n)
    phases, rates = (
        rng.uniform(0, 2 * np.pi, (n, 2)),
        rng.uniform(0.5, 4, (n, 1)) * rng.uniform(0.5, 1, (n, 2)),
    )
    angles, spins = rng.uniform(0, np.pi, n), rng.normal(0, 1.5, n)
    for t in times:
        frame = wall.copy()
        for k, (x, y) in enumerate(size * (0.5 + 0.4 * np.sin(phases + rates * t))):
            angle, (length, width) = angles[k] + spins[k] * t, halves[k]
            _paint(frame, textures[k], _zoom(sensor), x, y, angle, length, width, corners[k])
        yield frame


def swinging_limbs(sensor: Sensor, times: NDArray[np.float64], rng: np.random.Generator) -> Frames:
    """Two jointed limbs swing from a swaying trunk: fast edges beside slow, faint ones."""
    unit, wall = sensor.height * rng.uniform(0.08, 0.11), _wall(sensor, rng)
    cloth, skin = _texture(rng, rng.uniform(0.1, 0.4)), _texture(rng, 0.15)
    pace, sway = 2 * np.pi * rng.uniform(0.6, 2.5), rng.uniform(0.03, 0.2) * unit
    rests, swings = rng.uniform(-1, 1, (2, 2)), rng.uniform(0.1, 0.9, (2, 2))
    phases, zoom = rng.uniform(0, 2 * np.pi, (2, 2)), _zoom(sensor)
    for t in times:
        frame = wall.copy()
        cx, cy = sensor.width / 2 + sway * np.sin(pace * t), sensor.height / 2 + sway * np.sin(0.4 * pace * t)
        _paint(frame, cloth, zoom, cx, cy + 2 * unit, 0.0, 1.3 * unit, 3 * unit, 0.7 * unit)
        _paint(frame, skin, zoom, cx, cy - 1.9 * unit, 0.0, 0.7 * unit, 0.9 * unit, 0.7 * unit)
        for side, turns in zip((-1, 1), rests + swings * np.sin(phases + pace * t), strict=True):
            x, y = cx + side * 1.2 * unit, cy - 0.5 * unit
            for angle, texture in zip(np.cumsum(turns), (cloth, skin), strict=True):
                dx, dy = side * unit * np.cos(angle), unit * np.sin(angle)
                _paint(
                    frame, texture, zoom, x + dx, y + dy, side * angle, 1.3 * unit, 0.35 * unit, 0.35 * unit
                )
                x, y = x + 2 * dx, y + 2 * dy
        yield frame


def moving_camera(sensor: Sensor, times: NDArray[np.float64], rng: np.random.Generator) -> Frames:
    """The camera pans and rolls before a patterned wall, so that the whole sensor is busy."""
    texture, zoom = _texture(rng, rng.uniform(0.3, 0.8)), _zoom(sensor) * rng.uniform(0.4, 1.2)
    phases, rates = rng.uniform(0, 2 * np.pi, 3), rng.uniform(1, 4, 3)
    reach = np.array([sensor.height, sensor.height, 1]) * rng.uniform(0.1, 0.4)
    for t in times:
        x, y, roll = reach * np.sin(phases + rates * t)
        yield _view(sensor, texture, zoom, x, y, roll)


SCENES: dict[str, Scene] = {
    "pen": falling_pen,
    "shapes": moving_shapes,
    "limbs": swinging_limbs,
    "camera": moving_camera,
}


def _zoom(sensor: Sensor) -> float:
    """Texels a pixel. A larger sensor sees the same things larger, and more detail too."""
    return float(np.sqrt(100 / sensor.height))


def _texture(rng: np.random.Generator, contrast: float) -> NDArray[np.float32]:
    """Overlapping patches of all sizes, plus a smooth mottle; `contrast` is the spread of its logarithm."""
    patches = np.zeros((SIDE, SIDE))
    for side in np.sort(3 + 5 * rng.pareto(1.3, rng.integers(100, 1000)))[::-1]:
        rows, columns = (
            (rng.integers(SIDE) + np.arange(int(min(side * k, SIDE)))) % SIDE for k in 0.5 + rng.random(2)
        )
        patches[np.ix_(rows, columns)] = rng.normal()
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
    mottle = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(SIDE, SIDE))) / (frequency + 0.02) ** 2)
    pattern = patches + rng.uniform(0, 0.7) * (mottle - mottle.mean()) / mottle.std()
    return np.exp(rng.uniform(-2.2, -0.4) + contrast * pattern).astype(np.float32)


def _wall(sensor: Sensor, rng: np.random.Generator) -> NDArray[np.float32]:
    return _view(sensor, _texture(rng, rng.uniform(0, 0.4)), _zoom(sensor) / 2, 0.0, 0.0, 0.0)


def _view(
    sensor: Sensor, texture: NDArray, zoom: float, x: float, y: float, roll: float
) -> NDArray[np.float32]:
    frame, far = np.zeros(sensor[::-1], np.float32), 4.0 * max(sensor)
    _paint(frame, texture, zoom, sensor.width / 2 + x, sensor.height / 2 + y, roll, far, far, 0.0)
    return frame


@njit(cache=True, nogil=True, fastmath=True)
def _paint(
    frame: NDArray,
    texture: NDArray,
    zoom: float,
    cx: float,
    cy: float,
    angle: float,
    half_length: float,
    half_width: float,
    corner: float,
) -> None:
    """Draw a textured box with rounded corners, its outline blended over one pixel."""
    cos, sin, reach = np.cos(angle), np.sin(angle), np.hypot(half_length, half_width) + 2
    for y in range(max(int(cy - reach), 0), min(int(cy + reach), frame.shape[0])):
        for x in range(max(int(cx - reach), 0), min(int(cx + reach), frame.shape[1])):
            u, v = (x - cx) * cos + (y - cy) * sin, (y - cy) * cos - (x - cx) * sin
            du, dv = abs(u) - half_length + corner, abs(v) - half_width + corner
            outside = (np.sqrt(du * du + dv * dv) if du > 0 and dv > 0 else max(du, dv)) - corner
            if outside < 0.5:
                i, j = int(np.floor(v * zoom)), int(np.floor(u * zoom))
                down, right = v * zoom - i, u * zoom - j
                i, j, i1, j1 = i % SIDE, j % SIDE, (i + 1) % SIDE, (j + 1) % SIDE
                top = texture[i, j] + right * (texture[i, j1] - texture[i, j])
                bottom = texture[i1, j] + right * (texture[i1, j1] - texture[i1, j])
                frame[y, x] += min(0.5 - outside, 1.0) * (top + down * (bottom - top) - frame[y, x])
