"""The clips of an export, and the table that lists them."""

import csv
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row


@dataclass(frozen=True, eq=False)
class ExportedClip:
    dataset: Dataset
    row: Row
    origin: str
    label: int | None

    @classmethod
    def of(cls, dataset: Dataset, row: Row, origin: str, classes: list[str]) -> Self:
        """A clip of the "dataset" or of its "source", with its label counted in `classes`."""
        label = row.label
        if label is not None and classes != dataset.classes:
            label = classes.index(dataset.classes[label])
        return cls(dataset, row, origin, label)

    @property
    def name(self) -> str:
        """A file name made of no one's text."""
        return f"{self.origin}-{self.row.clip_id:06d}"

    def clip(self) -> Clip:
        """The clip, checked: other tools' writers trust what they are given."""
        clip = self.dataset.clip(self.row)
        try:
            return Clip.from_arrays(clip.t, clip.x, clip.y, clip.p, clip.sensor, clip.duration_us)
        except UserError as error:
            path = self.dataset.path(self.row.file)
            raise UserError(f"{path}, clip {self.row.clip_id}: {error} Run evsynth verify.") from error


def without_names(items: list[ExportedClip]) -> list[ExportedClip]:
    """A `group` is a person's or a file's name, so it becomes a number, as DVS128 Gesture's are."""
    numbers: dict[tuple[str, str], int] = {}

    def renamed(item: ExportedClip) -> ExportedClip:
        source = item.dataset.provenance.get("source")
        if item.row.group is None or (isinstance(source, dict) and source.get("name") == "dvs-gesture"):
            return item
        number = numbers.setdefault((item.origin, item.row.group), len(numbers) + 1)
        return replace(item, row=replace(item.row, group=f"group-{number}"))

    return list(map(renamed, items))


def write_index(folder: Path, paths: dict[ExportedClip, Path]) -> None:
    """`clips.csv`: the manifest, with each clip's new file in the place of its shard."""
    rows = [
        item.dataset.cells(item.row)
        | {"label": item.label, "file": path.relative_to(folder).as_posix(), "origin": item.origin}
        for item, path in paths.items()
    ]
    columns = list(dict.fromkeys(name for row in rows for name in row if name != "row_group"))
    with (folder / "clips.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
