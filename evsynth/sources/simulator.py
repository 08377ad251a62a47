"""The simulator: the gestures of a gesture file, by performers who are drawn at random."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evsynth.console import progress
from evsynth.events.clip import Sensor
from evsynth.formats.rows import Labelled, Row
from evsynth.holdout import is_set_aside
from evsynth.motion.captions import TRAITS, caption, some_traits
from evsynth.motion.gestures import Gesture, read_gestures
from evsynth.parallel import in_processes
from evsynth.sources.dvs_gesture import CLASSES, SENSOR
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Source

FURTHER_GESTURES = (
    "both arms wave",
    "arm flapping",
    "boxing",
    "right arm raise",
    "left arm raise",
    "side bend",
)
REFERENCE_CLIPS, TRAINING_CLIPS, MAX_TEST_CLIPS = 16, 100, 20
STATED = {"speed": 0.5, "size": 0.5, "place": 0.25, "distance": 0.2}
"""The share of captions that state each trait."""


class Shot(NamedTuple):
    name: str | None
    gesture: Gesture | None
    split: str
    number: int
    settings: SourceSettings
    size: Sensor


def _clips(files: Sequence[Path], settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    """Training clips are free of noise, which the sampler adds. Test clips have a sensor's own."""
    gestures, count = read_gestures(files[0]), settings.clips_per_class or REFERENCE_CLIPS
    splits = ["validation" if is_set_aside(n, settings.validation_share) else "train" for n in range(count)]
    splits += ["test"] * min(-(-count // 3), MAX_TEST_CLIPS)
    shots = [
        Shot(name, gestures[name], split, number, settings, size)
        for number, split in enumerate(splits)
        for name in settings.classes
    ]
    if count >= TRAINING_CLIPS:
        shots += [Shot(None, None, "pretrain", number, settings, size) for number in range(count)]
    with progress("simulating", len(shots), "clip") as bar:
        for labelled in in_processes(_filmed, shots):
            yield labelled
            bar.update()


def _filmed(shot: Shot) -> Labelled:
    from evsynth.scene.studio import improvised, shoot

    is_test = shot.split == "test"
    rng = np.random.default_rng(
        [shot.settings.seed, zlib.crc32(str(shot.name).encode()), is_test, shot.number]
    )
    gesture, stated = shot.gesture or improvised(rng), some_traits(rng, STATED)
    row = Row(split=shot.split)
    if shot.name:
        row = replace(
            row, class_name=shot.name, prompt=caption(shot.name, gesture, stated, rng), further=stated
        )
    return shoot(gesture, stated, shot.size, shot.settings.clip_us, rng, noise=is_test).bare(), row


SIMULATOR = Source(
    name="simulator",
    title="evsynth's simulator",
    clips=_clips,
    sensor=SENSOR,
    open=lambda file, scratch: nullcontext([file]),
    origin="simulated",
    defaults={"data": "gestures.yaml", "classes": list(CLASSES), "clip_seconds": 4.0},
    gestures=read_gestures,
    traits=TRAITS,
)
