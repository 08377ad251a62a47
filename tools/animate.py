"""Draw the README's animation from the shipped model: python tools/animate.py docs/images/gestures.gif"""

import sys
import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import evsynth
from evsynth.events.frames import to_frames

PROMPTS = [
    "someone slowly circles their left arm clockwise",
    "a woman quickly waves her right hand",
    "a person claps",
    "a man plays air guitar",
    "air drums, close to the camera",
    "rolling the forearms over each other",
    "big counter-clockwise circles with the right arm",
    "someone flaps their arms like a bird",
]
COLUMNS, TILE, CAPTION, GAP, STEP_US = 4, 192, 44, 8, 40_000
# Paper, ON, OFF, both, and greys for the text.
PALETTE = [
    255,
    255,
    255,
    213,
    94,
    0,
    0,
    114,
    178,
    70,
    60,
    70,
    *np.repeat(np.linspace(255, 0, 12), 3).astype(int),
]

sheet = Image.new("L", (COLUMNS * (TILE + GAP), len(PROMPTS) // COLUMNS * (TILE + CAPTION)))
corners = [(n % COLUMNS * (TILE + GAP), n // COLUMNS * (TILE + CAPTION)) for n in range(len(PROMPTS))]
for prompt, (x, y) in zip(PROMPTS, corners, strict=True):
    ImageDraw.Draw(sheet).text(
        (x + 4, y + TILE + 2), textwrap.fill(prompt, 28), 255, ImageFont.load_default(14)
    )
sheet = sheet.point(lambda ink: ink and 4 + ink * 11 // 255)

pictures = []
for frames in zip(
    *(to_frames(clip, STEP_US) for clip in evsynth.generate(PROMPTS, seconds=2.4)), strict=True
):
    pictures.append(sheet.copy())
    for (off, on), corner in zip(frames, corners, strict=True):
        tile = Image.fromarray(((on > 0) + 2 * (off > 0)).astype(np.uint8))
        pictures[-1].paste(tile.resize((TILE, TILE), Image.Resampling.NEAREST), corner)
    pictures[-1].putpalette(PALETTE)
pictures[0].save(sys.argv[1], save_all=True, append_images=pictures[1:], duration=STEP_US // 1000, loop=0)
