"""What a clip's motion measures, with no network."""

from typing import NamedTuple

import numpy as np

from evsynth.events.clip import Clip
from evsynth.events.frames import fit_within, to_frames
from evsynth.events.patches import active_patches

STEP_US = 25_000
CELLS = 16
MIN_HZ = 0.25
CELL, MOST = 4, 0.8


class Geometry(NamedTuple):
    x: float
    """The events' mean column, from −1 at the picture's left to 1 at its right."""
    turn: float
    """The area that their centre sweeps a second, in pixels; positive is clockwise in the picture."""
    tempo: float
    """The strongest frequency of ON less OFF events, over all cells, in hertz."""
    extent: float
    """The side of a square as large as the busiest cells that hold most of the events, in pixels."""


def geometry(clip: Clip) -> Geometry:
    """Measure what the active-patch filter leaves of a clip."""
    clip, seconds = active_patches(clip), clip.duration_us / 1e6
    frame, places = clip.t // STEP_US, np.stack([clip.x, clip.y]).astype(float)
    counts = np.bincount(frame)
    x, y = (np.bincount(frame, axis - axis.mean())[counts > 0] / counts[counts > 0] for axis in places)
    off, on = to_frames(clip, STEP_US, fit_within(clip.sensor, CELLS)).swapaxes(0, 1)
    hertz = np.fft.rfftfreq(4 * len(on), STEP_US / 1e6)
    power = (np.abs(np.fft.rfft(on - off - (on - off).mean(0), 4 * len(on), axis=0)) ** 2).sum((1, 2))
    busiest = np.sort(np.bincount(clip.y // CELL * clip.sensor.width + clip.x // CELL))[::-1]
    return Geometry(
        x=float(2 * (places[0].mean() + 0.5) / clip.sensor.width - 1),
        turn=float((x[:-1] * y[1:] - x[1:] * y[:-1]).sum() / 2 / seconds),
        tempo=float(hertz[np.where(hertz >= MIN_HZ, power, 0).argmax()]),
        extent=float(CELL * np.sqrt(1 + np.searchsorted(busiest.cumsum(), MOST * len(clip)))),
    )
