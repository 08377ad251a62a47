"""Tables of labels, as spreadsheets save them."""

import csv
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from evsynth.errors import UserError
from evsynth.formats import delimited

MAX_BYTES, MAX_ROWS = 2**26, 1_000_000
HEADER_ROWS, HEADER_BYTES = 50, 2**14
TEXT, WORKBOOK = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm")

Rows = list[list[str]]
FindHeader = Callable[[Rows], int | None]
"""Which of a file's first rows is its header, if any is."""


class Line(NamedTuple):
    """A row's cells under their columns' names, and where it stands."""

    cells: dict[str, str]
    place: str

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        if (value := as_number(self.text(column))) is None:
            raise UserError(f"{self.place}: {column} is {self.text(column)!r}. Write a number, 0 or more.")
        return value


class Table(NamedTuple):
    header: list[str]
    rows: list[tuple[list[str], str]]
    """Each with its place."""

    def lines(self, names: Sequence[str]) -> list[Line]:
        """The rows, with a name for each column."""
        return [Line(dict(zip(names, row, strict=False)), place) for row, place in self.rows]


def as_number(text: str) -> float | None:
    """A number of 0 or more. A clock's 1:05.5 gives its seconds."""
    try:
        parts = [float(part) for part in text.replace(",", ".").split(":", 2)]
    except ValueError:
        return None
    valid = all(0 <= part < math.inf for part in parts)
    return sum(part * 60**power for power, part in enumerate(reversed(parts))) if valid else None


def read_table(path: Path, required: Sequence[str]) -> list[Line]:
    """The rows under the first line that names the `required` columns, which are in lower case."""

    def header_in(top: Rows) -> int | None:
        return next((at for at, row in enumerate(top) if set(required) <= set(map(str.casefold, row))), None)

    for table in tables_in(path, header_in):
        return table.lines([cell.casefold() for cell in table.header])
    raise UserError(f"{path} has no header with the columns {', '.join(required)}. Add one.")


def tables_in(path: Path, header_in: FindHeader) -> Iterator[Table]:
    """What stands under a header, with any separator. Of a file without one, only the top is read."""
    return (_sheets if path.suffix.lower() in WORKBOOK else _text)(path, header_in)


def _text(path: Path, header_in: FindHeader) -> Iterator[Table]:
    with path.open("rb") as file:
        # Enough of any encoding to find a header, so that a table in the wrong one is named and not missed.
        top = file.read(HEADER_BYTES).replace(b"\0", b"").decode("utf-8-sig", "ignore").splitlines(True)

    @cache
    def header_at(separator: str) -> int | None:
        return header_in(list(islice(delimited.rows(top, separator), HEADER_ROWS)))

    try:
        separator = delimited.sniff(lambda mark: header_at(mark) is not None)
        if separator and (at := header_at(separator)) is not None:
            _require_small(path)
            lines = path.read_text("utf-8-sig").splitlines(True)
            yield _table(str(path), list(delimited.rows(lines, separator)), at)
    except (UnicodeError, csv.Error) as error:
        raise UserError(f"{path} is no CSV file in UTF-8 ({error}). Save it as one.") from error


def _sheets(path: Path, header_in: FindHeader) -> Iterator[Table]:
    from openpyxl import load_workbook

    _require_small(path)
    found = []
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                rows = (["" if v is None else str(v).strip() for v in row] for row in sheet.values)
                if (at := header_in(top := list(islice(rows, HEADER_ROWS)))) is not None:
                    found.append((f"{path}, sheet {sheet.title!r}", [*top, *islice(rows, MAX_ROWS)], at))
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise UserError(f"{path} is damaged or no workbook ({error}). Save it again, or as CSV.") from error
    return starmap(_table, found)


def _require_small(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_BYTES >> 20} MiB, the most that a table of labels may be."
        )


def _table(name: str, rows: Rows, at: int) -> Table:
    header, found = rows[at], []
    if len(rows) > MAX_ROWS:
        raise UserError(f"{name} has more than {MAX_ROWS:,} rows, the most that a table of labels may have.")
    for number, row in enumerate(rows[at + 1 :], at + 2):
        if any(row[len(header) :]):
            raise UserError(
                f"{name}, line {number}, has more cells than the header. Quote a cell with a comma."
            )
        if any(row) and not row[0].startswith("#") and row != header:
            found.append((row, f"{name}, line {number}"))
    return Table(header, found)
