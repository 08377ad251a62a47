"""N-MNIST: handwritten digits on a screen, seen by an event camera that makes three saccades."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.files import visible_files
from evsynth.formats.recordings import read
from evsynth.settings.schema import SourceSettings
from evsynth.shares import is_set_aside
from evsynth.sources.cutting import no_events
from evsynth.sources.source import Labelled, Source

DIGITS = tuple("0123456789")
LAYOUT = "Train/<digit>/<id>.bin and Test/<digit>/<id>.bin"


def _clips(folders: Sequence[Path], settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    files = [path for path in visible_files(folders) if path.suffix.lower() == ".bin"]
    if not files:
        raise UserError(f"{settings.data} holds no N-MNIST, whose files are {LAYOUT}.")
    seen: Counter[str] = Counter()
    for path in sorted(files, key=lambda path: path.parents[1].name.lower() == "test"):
        split, digit = path.parents[1].name.lower(), path.parent.name
        if split not in ("train", "test") or digit not in DIGITS:
            raise UserError(f"{path} is out of place. N-MNIST's files are {LAYOUT}.")
        if digit in settings.classes:
            clip = read(path, sensor=settings.sensor, time_unit=settings.time_unit)
            if not len(clip):
                raise no_events(path)
            aside = split == "train" and is_set_aside(seen[digit], settings.validation_share)
            seen[digit] += 1
            yield clip, {"class_name": digit, "split": "validation" if aside else split}


N_MNIST = Source(
    name="n-mnist",
    title="N-MNIST",
    clips=_clips,
    credit="Orchard et al. 2015",
    license="CC-BY-SA-4.0",
    url="https://data.mendeley.com/datasets/468j46mzdv",
    classes=DIGITS,
    sensor=Sensor(34, 34),
    preset={
        "source": {"classes": list(DIGITS), "clip_seconds": 0.3},
        "dataset": {"seconds": 0.3},
        "autoencoder": {"network": {"step_us": 12_500, "frames": 8, "width": 48, "latent_size": 32}},
        "diffusion": {"network": {"window": 3}},
        "classifier": {"network": {"step_us": 25_000, "frames": 4}},
        "sampling": {"steps": 20, "guidance": 1.2},
        "evaluate": {"network": {"step_us": 50_000, "frames": 6}},
    },
)
