"""Adding a sensor's background noise."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip

NOISE = "noise"
"""The further column that is true for an event that nothing in the scene has caused."""
OF_NO_OBJECT = {"b": False, "i": -1, "u": 0, "f": np.nan}
"""What the other further columns hold for such an event, by NumPy's kind of type."""


def add_noise(clip: Clip, hz: float, rng: np.random.Generator) -> Clip:
    """Mix in uniform Poisson noise of `hz` events a second and pixel."""
    n = rng.poisson(hz * clip.sensor.width * clip.sensor.height * clip.duration_us * 1e-6)
    own: tuple[NDArray, ...] = clip.t, clip.x, clip.y, clip.p
    t, x, y, p = (
        np.concatenate([column, rng.integers(high, size=n, dtype=column.dtype)])
        for column, high in zip(own, (max(clip.duration_us, 1), *clip.sensor, 2), strict=True)
    )
    columns = {
        name: np.pad(column, (0, n), constant_values=name == NOISE or OF_NO_OBJECT[column.dtype.kind])
        for name, column in clip.columns.items()
    }
    t[len(clip) :].sort()  # Two sorted runs merge quickly.
    return replace(clip, t=t, x=x, y=y, p=p, columns=columns).select(np.argsort(t, kind="stable"))
