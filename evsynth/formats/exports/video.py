"""One clip as a film at its own speed: ON is orange, OFF is blue, on black."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.recordings.writing import checked

STEP_US = 20_000
SIDE = 256
MAX_SECONDS = 3600
# Pillow holds a GIF's frames in memory, a byte a pixel.
MAX_GIF_PIXELS = 2_000_000_000
# Nothing, OFF and ON, as RGB. The browser uses the same colours.
PALETTE = bytes([0, 0, 0, 86, 180, 233, 255, 160, 40])


def write_mp4(clip: Clip, path: Path) -> None:
    from faery import mp4

    if clip.duration_us > MAX_SECONDS * 1e6:
        raise UserError(f"{path.name} would last over {MAX_SECONDS} s. Export its events instead.")
    # H.264 needs even sides, and keeps one colour for each 2×2 pixels.
    zoom = max(2, SIDE // max(clip.sensor) // 2 * 2)
    size = (clip.sensor.width * zoom, clip.sensor.height * zoom)
    options = {"crf": 20.0, "preset": "superfast", "tune": "none", "profile": "baseline"}
    with checked(lambda: _is_whole(path)), mp4.Encoder(path, size, 1e6 / STEP_US, **options) as film:
        for frame in _frames(clip, zoom):
            film.write(frame=np.array(frame.convert("RGB")))


def _is_whole(path: Path) -> bool:
    """An MP4 is a row of boxes, each with its length and kind in front. Its index, `moov`, is the last."""
    at, kind, size = 0, b"", path.stat().st_size
    with path.open("rb") as file:
        while at < size:
            file.seek(at)
            head = file.read(16)
            length, kind = int.from_bytes(head[:4]), head[4:8]
            at += max(8, int.from_bytes(head[8:]) if length == 1 else length)
    return at == size and kind == b"moov"


def write_gif(clip: Clip, path: Path) -> None:
    zoom = max(1, SIDE // max(clip.sensor))
    if clip.duration_us / STEP_US * clip.sensor.width * clip.sensor.height * zoom**2 > MAX_GIF_PIXELS:
        raise UserError(f"{path.name} would have over {MAX_GIF_PIXELS:,} pixels. Export to mp4 instead.")
    frames = _frames(clip, zoom)
    next(frames).save(
        path, save_all=True, append_images=frames, duration=STEP_US // 1000, loop=0, optimize=False
    )


def _frames(clip: Clip, zoom: int) -> Iterator[Image.Image]:
    """Each pixel's last event in each step."""
    for start in range(0, max(clip.duration_us, 1), STEP_US):
        part = clip.window(start, STEP_US)
        pixels = np.zeros((clip.sensor.height, clip.sensor.width), np.uint8)
        pixels[part.y, part.x] = part.p + 1
        frame = Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
        frame.putpalette(PALETTE)
        yield frame
