"""A picture of source clips beside generated ones. It shows real recordings, so no dataset holds it."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from evsynth.events.clip import Clip
from evsynth.events.frames import to_frames
from evsynth.formats.dataset import Dataset
from evsynth.lineage import is_recorded

SHOWN_CLASSES, SHOWN_CLIPS = 16, 6
EXPOSURE_US, EXPOSURES_A_CLIP = 50_000, 12
MIN_TILE, MAX_TILE = 64, 160
GAP, MARGIN, HEADER = 3, 26, 30
PAPER, ON, OFF = np.array([250, 250, 250]), np.array([213, 94, 0]), np.array([0, 114, 178])


def comparison(real: Dataset, dataset: Dataset) -> Image.Image:
    classes = dataset.classes[:SHOWN_CLASSES]

    def first_clips(own: Dataset) -> list[list[Clip]]:
        rows = [[row for row in own.split("train") if row.class_name == name] for name in classes]
        return [list(map(own.clip, of_class[:SHOWN_CLIPS])) for of_class in rows]

    title = f"{'Real' if is_recorded(real.provenance) else 'Simulated'}: {real.provenance['source']['title']}"
    exposure_us = min(EXPOSURE_US, -(-dataset.rows[0].duration_us // EXPOSURES_A_CLIP))
    return sheet({title: first_clips(real), "Generated": first_clips(dataset)}, classes, exposure_us)


def sheet(
    panels: Mapping[str, Sequence[Sequence[Clip]]], classes: Sequence[str], exposure_us: int
) -> Image.Image:
    """A titled panel for each grid of clips, a row a class. A tile shows its clip's middle."""
    side = max(next(iter(panels.values()))[0][0].sensor)
    tile = min(side * -(-MIN_TILE // side), MAX_TILE)
    font = ImageFont.load_default(16)
    left = int(max(font.getlength(name) for name in classes)) + MARGIN
    width = max(len(row) for grid in panels.values() for row in grid) * (tile + GAP) + MARGIN
    image = Image.new(
        "RGB", (left + len(panels) * width - MARGIN // 2, HEADER + len(classes) * (tile + GAP) + 8), "white"
    )
    draw = ImageDraw.Draw(image)
    for row, name in enumerate(classes):
        draw.text((MARGIN // 2, HEADER + row * (tile + GAP) + tile // 2), name, "black", font, "lm")
    for panel, (title, grid) in enumerate(panels.items()):
        draw.text((left + panel * width, HEADER // 2), title, "black", font, "lm")
        for row, clips in enumerate(grid):
            for column, clip in enumerate(clips):
                corner = (left + panel * width + column * (tile + GAP), HEADER + row * (tile + GAP))
                image.paste(_tile(clip, exposure_us, tile), corner)
    return image


def _tile(clip: Clip, exposure_us: int, tile: int) -> Image.Image:
    middle = clip.window(max(clip.duration_us - exposure_us, 0) // 2, exposure_us)
    off, on = to_frames(middle, exposure_us)[0][..., None]
    ink = (on * ON + off * OFF) / np.maximum(on + off, 1)
    pixels = PAPER + (ink - PAPER) * (1 - np.exp(-(on + off) / 2))
    size = [max(1, side * tile // max(clip.sensor)) for side in clip.sensor]
    return Image.fromarray(pixels.astype(np.uint8)).resize((size[0], size[1]), Image.Resampling.NEAREST)
