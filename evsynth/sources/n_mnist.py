"""N-MNIST: handwritten digits on a screen, seen by an event camera that makes three saccades."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.files import visible_files
from evsynth.formats.recordings import read
from evsynth.formats.rows import Labelled, Row
from evsynth.holdout import is_set_aside
from evsynth.sources.cutting import no_events
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Extent, Source

DIGITS = tuple("0123456789")
SENSOR, SECONDS, SAMPLE_CLIPS = Sensor(34, 34), 0.3, 800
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
            yield clip, Row(class_name=digit, split="validation" if aside else split)


N_MNIST = Source(
    name="n-mnist",
    title="N-MNIST",
    clips=_clips,
    credit="Orchard et al. 2015",
    license="CC-BY-SA-4.0",
    url="https://data.mendeley.com/datasets/468j46mzdv",
    classes=DIGITS,
    sensor=SENSOR,
    extent=Extent(SENSOR, SECONDS, SAMPLE_CLIPS),
    defaults={"classes": list(DIGITS), "clip_seconds": SECONDS},
)
