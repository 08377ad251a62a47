"""The user's own recordings: `<class name>/<recording>`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.events.frames import fit_within
from evsynth.files import visible_files
from evsynth.formats.recordings import SUFFIXES, Recording, stream
from evsynth.formats.rows import Labelled, Row
from evsynth.names import class_key, natural
from evsynth.sources.cutting import active_stretches, cut, prepared, typical
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Extent, Source, Survey
from evsynth.sources.splits import validation_groups
from evsynth.sources.takes import HOW_TO_LABEL, Take, recordings_among, takes_in

MAX_SIDE = 128
LONGEST_CLIP_US = 8_000_000
CUT_CLIP_US = 3_000_000
SURVEYED = 200
END_TOLERANCE = 0.5
BYTES_AN_EVENT = 3


def _clips(folders: Sequence[Path], settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    takes, names = _takes(folders, settings), {class_key(name): name for name in settings.classes}
    if new := sorted({take.class_name for take in takes if class_key(take.class_name) not in names}):
        raise UserError(
            f"{settings.data} has the new class {new[0]!r}. Add it to source.classes and the prompts."
        )
    aside: set[str] = set()
    if not any(take.split == "validation" for take in takes):
        members = ((take.group, take.class_name) for take in takes if take.split == "train")
        aside = validation_groups(members, settings.validation_share)
    idle_us = 0
    for take, whole in _loaded(takes, settings, size):
        clips, dropped_us = cut(whole, settings.clip_us)
        idle_us += dropped_us
        if not clips:
            say(f"Nothing moves in {take.place or take.path.name}, so it is left out")
        split = "validation" if take.split == "train" and take.group in aside else take.split
        row = Row(class_name=names[class_key(take.class_name)], split=split, group=take.group)
        yield from ((clip, row) for clip in clips)
    say(f"Idle and dropped: {idle_us / 1e6:.1f} s, the time of {round(idle_us / settings.clip_us)} clips")


def unlabelled(folders: Sequence[Path], settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    """Any recordings as clips of the `pretrain` split, for the autoencoder."""
    paths = recordings_among(visible_files(folders))
    if not paths:
        raise UserError(f"source.pretrain: {settings.pretrain} holds no recordings.")
    for path in paths:
        whole = prepared(stream(path, sensor=settings.pretrain_sensor), size)
        yield from ((clip, Row(split="pretrain")) for clip in cut(whole, settings.clip_us).clips)


def _survey(folders: Sequence[Path], settings: SourceSettings) -> Survey:
    takes = _takes(folders, settings)
    sensors = Counter(
        _opened(path, settings).known_sensor() for path in dict.fromkeys(take.path for take in takes)
    )
    size = (
        Sensor.parse(settings.size) if settings.size else fit_within(sensors.most_common(1)[0][0], MAX_SIDE)
    )
    sample = takes[:: -(-len(takes) // SURVEYED)]
    durations, lengths, events = [], [], 0
    for _, whole in _loaded(sample, settings, size):
        durations.append(whole.duration_us / 1e6)
        for start, end in active_stretches(whole):
            lengths.append(end - start)
            events += len(whole.window(start, end - start))
    if not lengths:
        raise UserError(f"Nothing moves in the recordings in {settings.data}. Check them, and --time-unit.")

    typical_us = typical(lengths)
    seconds = float(f"{max(typical_us if typical_us <= LONGEST_CLIP_US else CUT_CLIP_US, 1000) / 1e6:.1g}")
    clips = max(1, round(sum(lengths) / 1e6 / seconds * len(takes) / len(sample)))
    counts = Counter(take.class_name for take in takes)
    classes = sorted(counts, key=natural)
    passed_over = len(set(visible_files(folders)) - {take.path for take in takes})
    clip_mb = BYTES_AN_EVENT * events / sum(lengths) * seconds
    findings = [
        f"Classes, and recordings of each: {', '.join(f'{name} {counts[name]}' for name in classes)}",
        f"Other files, passed over: {passed_over}",
        f"Sensor: {', '.join(map(str, sensors))}; working size {size}",
        f"Durations: {min(durations):.3g} to {max(durations):.3g} s; about {clips} clips of {seconds:g} s",
        f"Disk: {clips * clip_mb:.1f} MB for these, {100 * len(classes) * clip_mb:.0f} MB for 100 a class",
    ]
    fewest = clips * min(counts.values()) // len(takes)
    source = {"classes": classes, "size": str(size), "clip_seconds": seconds}
    return Survey(source, Extent(size, seconds, clips), findings, fewest)


def _takes(folders: Sequence[Path], settings: SourceSettings) -> list[Take]:
    takes = takes_in(folders)
    if not takes:
        raise UserError(
            f"{settings.data} holds no labelled recordings ({', '.join(SUFFIXES)}). {HOW_TO_LABEL}."
        )
    return takes


def _loaded(takes: Sequence[Take], settings: SourceSettings, size: Sensor) -> Iterator[tuple[Take, Clip]]:
    """Each take's events. A recording is read once, however many takes it holds."""
    with progress("reading", len(takes), "recording") as bar:
        for path, parts in groupby(takes, attrgetter("path")):
            whole = prepared(_opened(path, settings), size)
            for take in parts:
                yield take, _part(whole, take)
                bar.update()


def _opened(path: Path, settings: SourceSettings) -> Recording:
    return stream(path, sensor=settings.sensor, time_unit=settings.time_unit, stream=settings.stream)


def _part(whole: Clip, take: Take) -> Clip:
    if take.span is None:
        return whole
    start, end, seconds = *take.span, whole.duration_us / 1e6
    if start >= seconds or end > seconds + END_TOLERANCE:
        raise UserError(
            f"{take.place}: {start:g} to {end:g} s lies outside {take.path.name}, which lasts "
            f"{seconds:.2f} s. Give start and end in seconds from the recording's first event."
        )
    return whole.window(round(start * 1e6), max(1, round((min(end, seconds) - start) * 1e6)))


FOLDER = Source(name="folder", title="Private recordings", clips=_clips, survey=_survey)
