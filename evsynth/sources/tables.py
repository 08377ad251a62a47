"""Tables of labels, as spreadsheets save them."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evsynth.errors import UserError

MAX_BYTES = 2**26


class Line(NamedTuple):
    """A row's cells under their lower-case column names, and where it stands."""

    cells: dict[str, str]
    place: str

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        try:
            value = float(self.text(column).replace(",", "."))
        except ValueError:
            value = math.nan
        if not 0 <= value < math.inf:
            raise UserError(f"{self.place}: {column} is {self.text(column)!r}. Write a number, 0 or more.")
        return value


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Line]:
    """The rows under the first line that names the `required` columns, whatever separates them."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_BYTES >> 20} MiB, the most that a table of labels may be."
        )
    try:
        lines = path.read_text("utf-8-sig").splitlines(keepends=True)
        for separator in ",;\t|":
            rows = [
                [cell.strip() for cell in row]
                for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
            ]
            for at, row in enumerate(rows):
                names = [cell.casefold() for cell in row]
                if set(required) <= set(names):
                    return _lines(path, names, rows, at, [*required, *optional])
    except (UnicodeError, csv.Error) as error:
        raise UserError(f"{path} is no CSV file in UTF-8 ({error}). Save it as one.") from error
    raise UserError(f"{path} has no header with the columns {', '.join(required)}. Add one.")


def _lines(path: Path, names: list[str], rows: list[list[str]], header: int, known: list[str]) -> list[Line]:
    for name in names:
        # Passing over "start_ms" would label a whole recording with one row's class.
        if similar := [column for column in known if name.startswith(column) and names.count(column) != 1]:
            raise UserError(f"{path}: name the column {name!r} just {similar[0]!r}, and have it once.")
    lines = []
    for number, row in enumerate(rows[header + 1 :], header + 2):
        if any(row[len(names) :]):
            raise UserError(
                f"{path}, line {number}, has more cells than the header. Quote a cell with a comma."
            )
        if any(row) and not row[0].startswith("#"):
            lines.append(Line(dict(zip(names, row, strict=False)), f"{path}, line {number}"))
    return lines
