"""DVS128 Gesture, in the three forms that users hold: the original, tonic's and SpikingJelly's."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.files import visible_files
from evsynth.formats.recordings import read
from evsynth.formats.rows import Labelled, Row
from evsynth.sources.cutting import no_events
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Download, Extent, Source, Survey
from evsynth.sources.splits import validation_groups
from evsynth.sources.tables import read_table

SENSOR = Sensor(128, 128)
# Directions are as the performer sees them. The eleventh class, "other", is no one gesture and is left out.
CLASSES = (
    "hand clapping",
    "right hand wave",
    "left hand wave",
    "right arm clockwise",
    "right arm counter-clockwise",
    "left arm clockwise",
    "left arm counter-clockwise",
    "forearm roll",
    "air drums",
    "air guitar",
)
FIRST_TEST_PERSON = 24
SECONDS = 6.0
FULL_CLIPS = 1000
FIGSHARE = "https://api.figshare.com/v2/file/download"
DOWNLOADS = (
    Download("ibmGestureTrain.tar.gz", f"{FIGSHARE}/38022171", "3a8f0d4120a166bac7591f77409cb105"),
    Download("ibmGestureTest.tar.gz", f"{FIGSHARE}/38020584", "56070e45dadaa85fff82e0fbfbc06de5"),
)
# Matched against a file's folder and name.
ORIGINAL = re.compile(r".*/user(?P<person>\d+)_\w+\.aedat")
TONIC = re.compile(r"user(?P<person>\d+)_\w+/(?P<label>\d+)\.npy")
SPIKINGJELLY = re.compile(r"(?P<label>\d+)/user(?P<person>\d+)_\w+\.npz")


class Trial(NamedTuple):
    path: Path
    person: int
    label: int
    span_us: tuple[int, int] | None = None


def _clips(folders: Sequence[Path], settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    trials = [trial for trial in _trials(folders, settings) if CLASSES[trial.label] in settings.classes]
    members = ((_group(trial), CLASSES[trial.label]) for trial in trials if trial.person < FIRST_TEST_PERSON)
    aside = validation_groups(sorted(members), settings.validation_share)
    for path, parts in groupby(trials, attrgetter("path")):
        whole = read(path, sensor=SENSOR, time_unit="ms" if path.suffix == ".npy" else None)
        for trial in parts:
            start, end = trial.span_us or (int(whole.t[0]) if len(whole) else 0, whole.duration_us)
            clip = whole.window(start, end - start)
            if not len(clip):
                raise no_events(f"{path}, from {start} to {end} µs,")
            split = (
                "test"
                if trial.person >= FIRST_TEST_PERSON
                else "validation"
                if _group(trial) in aside
                else "train"
            )
            yield clip, Row(class_name=CLASSES[trial.label], split=split, group=_group(trial))


def _survey(folders: Sequence[Path], settings: SourceSettings) -> Survey:
    counts = Counter(trial.label for trial in _trials(folders, settings) if trial.person < FIRST_TEST_PERSON)
    if not counts:
        raise UserError(
            f"{settings.data} holds only the test people. Add those numbered below {FIRST_TEST_PERSON}."
        )
    found = {CLASSES[label]: counts[label] for label in sorted(counts)}
    findings = [
        f"Classes, and training clips of each: {', '.join(f'{name} {n}' for name, n in found.items())}"
    ]
    return Survey({"classes": list(found)}, Extent(SENSOR, SECONDS, counts.total()), findings)


def _trials(folders: Sequence[Path], settings: SourceSettings) -> list[Trial]:
    """The trials of one form. A folder often holds the original beside what a library made of it."""
    files = list(visible_files(folders))
    for form in (TONIC, SPIKINGJELLY, ORIGINAL):
        trials: list[Trial] = []
        for path in files:
            if match := form.fullmatch(f"{path.parent.name}/{path.name}"):
                person = int(match["person"])
                trials += (
                    _labelled(path, person)
                    if form is ORIGINAL
                    else [Trial(path, person, int(match["label"]))]
                )
        # SpikingJelly keeps frames beside its events, under the same names.
        trials = [
            trial for trial in trials if not trial.path.parents[2].name.startswith(("frames_", "duration_"))
        ]
        if trials:
            return [trial for trial in trials if 0 <= trial.label < len(CLASSES)]
    raise UserError(
        f"{settings.data} holds no DVS128 Gesture: no userNN_<light>.aedat, userNN_<light>/<class>.npy "
        "or <class>/userNN_<light>_<k>.npz."
    )


def _labelled(path: Path, person: int) -> list[Trial]:
    table = path.with_name(f"{path.stem}_labels.csv")
    if not table.exists():
        raise UserError(f"{table} is missing, so {path.name} has no labels. Get the data set again.")
    columns = ["class", "starttime_usec", "endtime_usec"]
    rows = ([int(line.number(column)) for column in columns] for line in read_table(table, columns))
    return [Trial(path, person, number - 1, (start, end)) for number, start, end in rows]


def _group(trial: Trial) -> str:
    return f"user{trial.person:02d}"


DVS_GESTURE = Source(
    name="dvs-gesture",
    title="DVS128 Gesture",
    clips=_clips,
    credit="Amir et al. 2017",
    license="CC-BY-4.0",
    classes=CLASSES,
    sensor=SENSOR,
    extent=Extent(SENSOR, SECONDS, FULL_CLIPS),
    defaults={"classes": list(CLASSES)},
    survey=_survey,
    downloads=DOWNLOADS,
)
