"""Builds from recordings, timed as users run them.

    EVSYNTH_SAMPLES=FOLDER python benchmarks/sources.py [PART…]

The parts are gestures, digits, ingest and streaming. Workspaces are left in the folder that is printed.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from commands import cost

from evsynth.events.noise import add_noise
from evsynth.formats.recordings import read
from evsynth.motion.gestures import read_gestures
from evsynth.scene.studio import shoot
from evsynth.sources.dvs_gesture import CLASSES, SENSOR
from evsynth.sources.unpacking import opened

SAMPLES = Path(os.environ["EVSYNTH_SAMPLES"])
FULL_SET, BUSY_HZ = 1342, 200_000


def timed(title, *command, cwd):
    print(f"{title}: {cost(*command, cwd=cwd)}", flush=True)


def init(folder, source, *options):
    command = ["evsynth", "init", "workspace", "--source", source, "--data", "recordings", *options]
    timed("init", *command, cwd=folder)
    return folder / "workspace"


def save(path, clip):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, t=clip.t, x=clip.x, y=clip.y, p=clip.p, **clip.sensor._asdict())


def gestures(folder):
    """The sample's claps, left waves and guitars."""
    with opened(SAMPLES / "dvs-gesture-sample.tar.gz", folder) as [unpacked]:
        for label in (0, 2, 9):
            for path in unpacked.rglob(f"{label}.npy"):
                clip = read(path, sensor=SENSOR, time_unit="ms")
                save(folder / "recordings" / CLASSES[label] / path.parent.name, clip)
    timed("dvc repro", "dvc", "repro", cwd=init(folder, "folder"))


def digits(folder):
    """20 digits a class to train on, and the sample's test clips."""
    with opened(SAMPLES / "n-mnist-sample.zip", folder) as [unpacked]:
        shutil.copytree(unpacked, folder / "recordings")
    for digit in (folder / "recordings/Train").iterdir():
        for path in sorted(digit.iterdir())[20:]:
            path.unlink()
    timed("dvc repro", "dvc", "repro", cwd=init(folder, "folder"))


def busy_clips(folder):
    """A simulated clip of 6 s for each class, brought to 200,000 events a second with noise."""
    rng, motions = np.random.default_rng(0), read_gestures(Path(__file__).parents[1] / "gestures.yaml")
    for label, name in enumerate(CLASSES):
        clip = shoot(motions[name], {}, SENSOR, 6_000_000, rng, noise=False).bare()
        save(folder / f"{label}.npz", add_noise(clip, max(BUSY_HZ - len(clip) / 6, 0) / 128**2, rng))


def linked(folder, busy, count):
    """So many clips in SpikingJelly's layout, as links to the ten."""
    for n in range(count):
        path = folder / f"recordings/events_np/train/{n % 10}/user{1 + n // 10 % 29:02d}_led_{n}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.hardlink_to(busy / f"{n % 10}.npz")
    return init(folder, "dvs-gesture", "--recipe", "smoke")


def ingest(folder):
    """Real digits through `folder`, whose ingest does the most work, and ten times as many."""
    with opened(SAMPLES / "n-mnist-sample.zip", folder) as [unpacked]:
        for times in (1, 10):
            for copy in range(times):
                for path in unpacked.rglob("*.bin"):
                    target = (
                        folder
                        / f"{times}/recordings/{path.parent.name}/{copy}{path.parents[1].name}{path.name}"
                    )
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.hardlink_to(path)
            workspace = init(folder / str(times), "folder")
            timed(f"ingest of {900 * times} clips", "evsynth", "stage", "ingest", cwd=workspace)


def streaming(folder):
    """The smoke recipe's few steps, on as many events as DVS128 Gesture would have with every clip busy."""
    busy_clips(folder / "busy")
    timed(
        "ingest of a tenth",
        "evsynth",
        "stage",
        "ingest",
        cwd=linked(folder / "tenth", folder / "busy", FULL_SET // 10),
    )
    workspace = linked(folder, folder / "busy", FULL_SET)
    for stage in (
        "fingerprint",
        "ingest",
        "curate",
        "train-autoencoder",
        "train-diffusion",
        "train-classifier",
    ):
        timed(stage, "evsynth", "stage", stage, cwd=workspace)


if __name__ == "__main__":
    for part in (gestures, digits, ingest, streaming):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(part.__name__, "in", folder := Path(tempfile.mkdtemp(prefix="evsynth-")), flush=True)
            part(folder)
