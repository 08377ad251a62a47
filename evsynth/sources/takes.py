"""Which class, split and person each recording in a user's folder belongs to."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from evsynth.errors import UserError
from evsynth.files import visible_files
from evsynth.formats.recordings import SUFFIXES
from evsynth.names import class_key
from evsynth.sources.class_folders import ClassFolders, alike_error
from evsynth.sources.labels import Label, label_tables
from evsynth.sources.tables import TEXT

NOTES = re.compile(r"(readme|licen[cs]e|notes?)\b.*\.txt|(.*_)?labels\.csv", re.IGNORECASE)
OVERLAP_SECONDS = 0.01
HOW_TO_LABEL = "Put each recording in a folder named for its class, or list it in labels.csv"


class Take(NamedTuple):
    """A recording, or the part of it that `span` gives in seconds from its first event, with its class."""

    path: Path
    class_name: str
    split: str
    group: str
    span: tuple[float, float] | None = None
    place: str = ""


def recordings_among(files: Iterable[Path]) -> list[Path]:
    """The files that are recordings by their names. The text files beside an `events.txt` describe it."""
    return [
        path
        for path in files
        if path.suffix.lower() in SUFFIXES
        and not NOTES.fullmatch(path.name)
        and not (
            path.suffix == ".txt"
            and not path.name.startswith("events")
            and path.with_name("events.txt").exists()
        )
    ]


def takes_in(folders: Sequence[Path]) -> list[Take]:
    """Names that differ in case or spacing alone are one, but for single letters and sibling classes."""
    takes = [take for folder in folders for take in _takes(folder)]
    classes = {class_key(take.class_name): take.class_name for take in reversed(takes)}
    for take in takes:
        if len(take.class_name) == 1 and (other := classes[class_key(take.class_name)]) != take.class_name:
            raise alike_error(f"The classes {other!r} and {take.class_name!r}")
    return [take._replace(class_name=classes[class_key(take.class_name)]) for take in takes]


def _takes(folder: Path) -> Iterator[Take]:
    files = list(visible_files([folder]))
    tables = label_tables(files)
    recordings = [path for path in recordings_among(files) if path not in tables]
    listed: dict[Path, list[Label]] = defaultdict(list)
    below: dict[Path, list[Path]] = {parent: [] for parent in [folder, *(table.parent for table in tables)]}
    for path in recordings if tables else []:
        for parent in filter(below.__contains__, path.parents):
            below[parent].append(path)
    names_in = {parent: _names(parent, paths) for parent, paths in below.items()}
    for table, labels in tables.items():
        for label in labels:
            name = label.file.replace("\\", "/").removeprefix("./").casefold()
            if len(found := names_in[table.parent].get(name) or names_in[folder].get(name, [])) != 1:
                raise UserError(
                    f"{label.place}: {len(found)} recordings are named {label.file!r}. "
                    f"Give the path of one from {table.parent}."
                )
            listed[found[0]].append(label)

    named = {path: {class_key(label.class_name) for label in own} - {""} for path, own in listed.items()}
    classes, class_folders = set[str]().union(*named.values()), ClassFolders(folder, recordings)
    # Where the table gives a folder's recordings another class, the folders are days or people.
    folders_are_classes = all(
        class_key(name) in classes
        for path, own in named.items()
        if own
        for name in class_folders.listed(path, own)[1][:1]
    )
    for path in recordings:
        split, parts = (
            class_folders.listed(path, named[path]) if named.get(path) else class_folders.unlisted(path)
        )
        class_name, person, *_ = [*parts, "", ""]
        is_class = folders_are_classes or class_key(class_name) in classes
        group = class_key(person) or path.relative_to(folder).as_posix()
        take = Take(path, class_name if is_class else "", split, group)
        for part in _parts(take, listed.get(path, [])):
            if part.class_name:
                yield part
            elif path.suffix.lower() not in TEXT or class_name or path in listed:
                raise UserError(f"{path} has no class. {HOW_TO_LABEL}.")


def _names(folder: Path, below: Sequence[Path]) -> dict[str, list[Path]]:
    """A recording goes by its path from `folder`, or else by its name with or without the suffix."""
    names: dict[str, list[Path]] = {}
    for path in below:
        for name in {path.name.casefold(), path.stem.casefold()}:
            names.setdefault(name, []).append(path)
    return names | {path.relative_to(folder).as_posix().casefold(): [path] for path in below}


def _parts(take: Take, labels: Sequence[Label]) -> Iterator[Take]:
    """A recording as the tables have it. They may repeat each other, but not disagree."""
    name = take.path.name
    for column in ("group", "split"):
        given = {getattr(label, column): label.place for label in labels if getattr(label, column)}
        if len(given) > 1:
            places = " and ".join(list(given.values())[:2])
            raise UserError(f"{places}: {name} is given {len(given)} {column}s. A recording has one.")
        take = take._replace(**{column: next(iter(given), getattr(take, column))})
    distinct = {
        (class_key(one.class_name), one.span): one for one in reversed(labels) if one.class_name or one.span
    }
    rows = sorted(distinct.values(), key=lambda label: label.span or (0, 0))
    for before, after in pairwise(rows):
        if not (before.span and after.span):
            raise UserError(
                f"{before.place} and {after.place}: {name} has two rows, so each needs a start and an end."
            )
        if before.span[1] - after.span[0] > OVERLAP_SECONDS:
            raise UserError(f"{before.place} and {after.place} label the same time in {name}. Keep one.")
    for row in rows:
        yield take._replace(class_name=row.class_name or take.class_name, span=row.span, place=row.place)
    if not rows:
        yield take
