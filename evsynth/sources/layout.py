"""Which class, split and person each recording in a user's folder belongs to."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from evsynth.errors import UserError
from evsynth.files import visible_files
from evsynth.formats.recordings import SUFFIXES
from evsynth.names import class_key
from evsynth.sources.tables import Line, read_table

SPLITS = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
NOTES = re.compile(r"(readme|licen[cs]e|notes?)\b.*\.txt|(.*_)?labels\.csv", re.IGNORECASE)
LAYOUT = "Put each recording in a folder named for its class, or list it in labels.csv"


class Take(NamedTuple):
    """A recording, or the part of it that `span` gives in seconds from its first event, with its class."""

    path: Path
    class_name: str
    split: str
    group: str
    span: tuple[float, float] | None = None
    place: str = ""


def recordings_in(folders: Sequence[Path]) -> list[Path]:
    """The files that are recordings by their names. The text files beside an `events.txt` describe it."""
    return [
        path
        for path in visible_files(folders)
        if path.suffix.lower() in SUFFIXES
        and not NOTES.fullmatch(path.name)
        and not (
            path.suffix == ".txt"
            and not path.name.startswith("events")
            and path.with_name("events.txt").exists()
        )
    ]


def takes_in(folders: Sequence[Path]) -> list[Take]:
    """Spellings of a class or a person that differ in case or spacing alone are one."""
    takes = [take for folder in folders for take in _takes(folder)]
    classes = {class_key(take.class_name): take.class_name for take in reversed(takes)}
    return [take._replace(class_name=classes[class_key(take.class_name)]) for take in takes]


def _takes(folder: Path) -> Iterator[Take]:
    recordings = recordings_in([folder])
    listed: dict[Path, list[Line]] = {}
    for table in (path for path in visible_files([folder]) if path.name.lower() == "labels.csv"):
        names = _names(table.parent, recordings)
        for line in read_table(table, ["file", "class"], ["start", "end", "group"]):
            found = names.get(line.text("file").replace("\\", "/").removeprefix("./").casefold(), [])
            if len(found) != 1:
                raise UserError(
                    f"{line.place}: {len(found)} recordings are named {line.text('file')!r}. "
                    f"Give the path of one from {table.parent}."
                )
            listed.setdefault(found[0], []).append(line)

    # A folder such as `day1` is no class if the table gives its recordings other ones.
    not_classes = {class_key(part) for path in listed for part in path.relative_to(folder).parts[:-1]}
    not_classes -= {class_key(line.text("class")) for lines in listed.values() for line in lines}
    for path in recordings:
        relative = path.relative_to(folder)
        split = next(
            (SPLITS[part.lower()] for part in relative.parts[:-1] if part.lower() in SPLITS), "train"
        )
        class_name, person, *_ = [part for part in relative.parts[:-1] if part.lower() not in SPLITS] + [
            "",
            "",
        ]
        group = class_key(person) or relative.as_posix()
        if path in listed:
            yield from _listed(path, listed[path], split, group)
        elif class_name and class_key(class_name) not in not_classes:
            yield Take(path, class_name, split, group)
        elif path.suffix.lower() not in (".txt", ".csv", ".tsv") or class_name:
            raise UserError(f"{path} has no class. {LAYOUT}.")


def _names(folder: Path, recordings: Sequence[Path]) -> dict[str, list[Path]]:
    """A recording goes by its path from `folder`, or else by its name with or without the suffix."""
    below = [path for path in recordings if path.is_relative_to(folder)]
    names: dict[str, list[Path]] = {}
    for path in below:
        for name in {path.name.casefold(), path.stem.casefold()}:
            names.setdefault(name, []).append(path)
    return names | {path.relative_to(folder).as_posix().casefold(): [path] for path in below}


def _listed(path: Path, lines: Sequence[Line], split: str, group: str) -> Iterator[Take]:
    groups = {class_key(line.text("group")) for line in lines} - {""}
    if len(groups) > 1:
        raise UserError(f"{lines[-1].place}: {path.name} is given {len(groups)} groups. A recording has one.")
    for line in lines:
        span = (line.number("start"), line.number("end")) if line.text("start") or line.text("end") else None
        if not line.text("class") or not line.text("class").isprintable():
            raise UserError(f"{line.place}: the class is {line.text('class')!r}. Give it a plain name.")
        if span and span[0] >= span[1]:
            raise UserError(f"{line.place}: start must come before end.")
        if not span and len(lines) > 1:
            raise UserError(f"{line.place}: {path.name} has several rows, so each needs a start and an end.")
        yield Take(path, line.text("class"), split, min(groups, default=group), span, line.place)
