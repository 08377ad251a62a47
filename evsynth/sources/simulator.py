"""The simulator: the gestures of a gesture file, by performers who are drawn at random."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evsynth.console import progress
from evsynth.events.clip import Sensor
from evsynth.parallel import in_processes
from evsynth.settings.params import merged
from evsynth.settings.schema import SourceSettings
from evsynth.shares import is_set_aside
from evsynth.simulation.gestures import Gesture, read_gestures
from evsynth.sources.dvs_gesture import CLASSES, SENSOR
from evsynth.sources.source import Labelled, Source
from evsynth.sources.time_scale import FROM_SHIPPED

GESTURE_FILE = "gestures.yaml"
FURTHER = ("both arms wave", "arm flapping", "boxing", "right arm raise", "left arm raise", "side bend")
REFERENCE_CLIPS, TRAINING_CLIPS, MAX_TEST_CLIPS = 16, 100, 20
NEW_GESTURE_STEPS = {"diffusion": 2000, "classifier": 600}
STATED = {"speed": 0.5, "size": 0.5, "place": 0.25, "distance": 0.2}
"""The share of captions that state each trait."""


class Take(NamedTuple):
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
    takes = [
        Take(name, gestures[name], split, number, settings, size)
        for number, split in enumerate(splits)
        for name in settings.classes
    ]
    if count >= TRAINING_CLIPS:
        takes += [Take(None, None, "pretrain", number, settings, size) for number in range(count)]
    with progress("simulating", len(takes), "clip") as bar:
        for labelled in in_processes(_shot, takes):
            yield labelled
            bar.update()


def _shot(take: Take) -> Labelled:
    from evsynth.simulation.captions import caption, some_traits
    from evsynth.simulation.studio import improvised, shoot

    is_test = take.split == "test"
    rng = np.random.default_rng(
        [take.settings.seed, zlib.crc32(str(take.name).encode()), is_test, take.number]
    )
    gesture, stated = take.gesture or improvised(rng), some_traits(rng, STATED)
    row = {"class_name": take.name, "split": take.split}
    if take.name:
        row |= stated | {"prompt": caption(take.name, gesture, stated, rng)}
    return shoot(gesture, stated, take.size, take.settings.clip_us, rng, noise=is_test).clip, row


SIMULATOR = Source(
    name="simulator",
    title="evsynth's simulator",
    clips=_clips,
    real=False,
    sensor=SENSOR,
    preset=merged(
        FROM_SHIPPED,
        {
            "source": {"data": GESTURE_FILE, "classes": list(CLASSES), "clip_seconds": 4.0},
            "dataset": {"clips_per_class": 20, "seconds": 6.0},
            "augmentation": {"rotation": 8.0, "dropped": 0.7, "noise_hz": 1.0},
            "autoencoder": {"steps": 0},
            "sampling": {"noise_hz": 0.4},
            "diffusion": {
                "steps": 0,
                "reader_steps": 800,
                "reader_examples": 200,
                "network": {"window": 36},
            },
            "classifier": {
                "start": "shipped",
                "steps": 0,
                "batch_size": 8,
                "learning_rate": 0.0005,
                "network": {"step_us": 50_000, "width": 48},
            },
            "evaluate": {
                "steps": 500,
                "batch_size": 24,
                "optimiser": "muon",
                "runs": 3,
                "clips_per_class": 8,
                "network": {"step_us": 50_000, "side": 32},
            },
        },
    ),
    # The shipped weights.
    recipes={
        "large": {
            "source": {"classes": [*CLASSES, *FURTHER], "clips_per_class": 560, "validation_share": 0.02},
            "augmentation": {"shift": 0.03, "rotation": 6.0},
        }
        | {stage: {"start": "scratch"} for stage in ("autoencoder", "diffusion", "classifier")}
    },
)
