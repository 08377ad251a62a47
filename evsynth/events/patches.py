"""Text-to-Events' active-patch filter."""

import numpy as np

from evsynth.events.clip import Clip


def active_patches(clip: Clip, window_us: int = 20_000, side: int = 8, min_events: int = 7) -> Clip:
    """The events of those patches that have `min_events` or more, of both polarities, within a window."""
    columns, rows = (-(-length // side) for length in clip.sensor)
    patch = (clip.t // window_us * rows + clip.y // side) * columns + clip.x // side
    _, of_event, counts = np.unique(patch, return_inverse=True, return_counts=True)
    return clip.select(counts[of_event] >= min_events)
