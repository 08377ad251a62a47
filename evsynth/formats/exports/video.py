"""One clip as a film at its own speed: ON is orange, OFF is blue, on black."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Clip

STEP_US = 20_000
MAX_SECONDS = 3600
SIDE = 256
# Nothing, OFF and ON, as RGBA. The browser uses the same colours.
COLOURS = np.array([[0, 0, 0, 255], [86, 180, 233, 255], [255, 160, 40, 255]], np.uint8)


def write_mp4(clip: Clip, path: Path) -> None:
    from faery import mp4

    _encode(clip, path, mp4.Encoder, crf=20.0, preset="fast", tune="none", profile="baseline")


def write_gif(clip: Clip, path: Path) -> None:
    from faery import gif

    _encode(clip, path, gif.Encoder, quality=100, fast=True)


def _encode(clip: Clip, path: Path, encoder: type, **options: object) -> None:
    if clip.duration_us > MAX_SECONDS * 1e6:
        raise UserError(f"{path.name} would last over {MAX_SECONDS} s. Export its events instead.")
    # H.264 needs even sides.
    zoom = max(2, SIDE // max(clip.sensor) // 2 * 2)
    size = (clip.sensor.width * zoom, clip.sensor.height * zoom)
    with encoder(path=path, dimensions=size, frame_rate=1e6 / STEP_US, **options) as film:
        for frame in _frames(clip):
            film.write(frame=COLOURS[frame].repeat(zoom, 0).repeat(zoom, 1))


def _frames(clip: Clip) -> Iterator[NDArray[np.uint8]]:
    """Each pixel's last event in each step, as an index into COLOURS."""
    for start in range(0, max(clip.duration_us, 1), STEP_US):
        part = clip.window(start, STEP_US)
        frame = np.zeros((clip.sensor.height, clip.sensor.width), np.uint8)
        frame[part.y, part.x] = part.p + 1
        yield frame
