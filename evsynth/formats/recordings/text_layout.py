"""What the top of a text file says: where the events start, how a row splits, and which column is which."""

import csv
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats import delimited
from evsynth.formats.recordings.columns import find_columns, role, unit_in, unnamed_order

COMMENTS = ("#", "%", "//")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
FLAGS = {"true": "1", "on": "1", "false": "0", "off": "0"}
_FAILED_CELL = re.compile(r"(#[A-Z/0]+[!?]|#N/A|#{3,})\"?[,;\t|]\"?[-0-9]")  # A spreadsheet's, and no comment


@dataclass(frozen=True)
class Layout:
    skip: int  # Lines above the events
    separator: str
    width: int  # Fields a row
    places: list[int]  # Of t, x, y and p
    sensor: Sensor | None = None
    stated_unit: str | None = None  # By the header
    usual_unit: str | None = None  # By the kind of file, which the caller may overrule


def split(line: str, separator: str) -> list[str]:
    """A row's fields. Spaces around them do not count, nor does a space before a unit in brackets."""
    if separator == " " and '"' not in line:
        return re.split(r"\s+(?![\s(\[])", line.strip()) if "(" in line or "[" in line else line.split()
    if '"' not in line:
        return [field.strip() for field in line.split(separator)]
    try:
        return next(delimited.rows([line.strip() if separator == " " else line], separator))
    except csv.Error:
        return [line]


def is_blank(line: str) -> bool:
    """An empty row, as an editor or a spreadsheet saves it, or a comment."""
    bare = line.lstrip(' \t;,|"\xa0\x1a\ufeff')
    return not bare or (bare.startswith(COMMENTS) and not _FAILED_CELL.match(bare))


def without_comment(line: str) -> str:
    return line if '"' in line else line.partition(" #")[0].partition("\t#")[0]


def find_layout(path: Path, lines: list[str]) -> Layout | None:
    """The layout of a file that starts with `lines`, or None if they are all blank."""
    filled = [number for number, line in enumerate(lines) if not is_blank(line)]
    first = next((number for number in filled if _separator(lines[number], 4)), len(lines))
    above = lines[:first]
    sensor = _stated_sensor(above)
    header = _header(above, lines[first] if first < len(lines) else None)
    if header:
        skip, separator, names = header
        places = find_columns(names)
        width, stated_unit = len(names), unit_in(names[places[0]])
    else:
        # A broken first event is no title.
        skip = next((number for number in filled if _separator(lines[number], 3)), first)
        if first == len(lines):
            if len(filled) > bool(sensor):
                raise UserError("No row holds an event. Write rows of t, x, y and p, or name those columns.")
            return sensor and Layout(first, " ", 4, [0, 1, 2, 3], sensor)
        separator = _separator(lines[first], 4) or " "
        fields = split(without_comment(lines[first]), separator)
        width, stated_unit = len(fields), None
        places = [place for place, field in enumerate(fields) if field]
        if len(places) != 4:
            raise UserError(
                f"Line {first + 1} has {len(places)} columns. Add a header that names t, x, y and p."
            )
    sample = [split(without_comment(lines[number]), separator) for number in filled if number >= skip]
    rows = [[row[place] for place in places] for row in sample if len(row) > max(places)]
    if not header:
        order = unnamed_order(_numbers(rows), "txyp")
        places, rows = [places[at] for at in order], [[row[at] for at in order] for row in rows]
    seconds = _is_events_txt(path, above, [row[0] for row in rows], sensor)
    return Layout(skip, separator, width, places, sensor, stated_unit, "s" if seconds else None)


def _separator(line: str, numbers: int) -> str | None:
    """The separator that splits a line into at least so many numbers, and more of them than words."""

    def fits(separator: str) -> bool:
        fields = [field for field in split(without_comment(line), separator) if field]
        count = sum(bool(NUMBER.fullmatch(field)) or field.lower() in FLAGS for field in fields)
        return count >= numbers and count * 2 > len(fields)

    return delimited.sniff(fits)


def _roles(line: str, separator: str) -> int:
    """How many of t, x, y and p a line names."""
    return len({role(name) for name in split(line, separator)} - {None})


def _header(above: list[str], first_row: str | None) -> tuple[int, str, list[str]] | None:
    """The last line that names columns: the lines up to it, its separator, its names."""
    for number, line in reversed(list(enumerate(above))):
        comment = line.lstrip().startswith(COMMENTS) and not re.match(r"\s*#[,;\t|]", line)
        bare = re.sub(r"^[\s#%/]*(?:\w+:\s+)?", "", line) if comment else line
        if not (separator := delimited.sniff(partial(_roles, bare))):
            continue
        names, roles = split(bare, separator), _roles(bare, separator)
        row_separator = _separator(first_row, 4) if first_row else None
        as_wide = row_separator and len(split(without_comment(first_row or ""), row_separator)) == len(names)
        if comment:  # As NumPy's savetxt writes a header. Any other comment is prose.
            if roles == 4 and (as_wide or not first_row):
                return number + 1, row_separator or separator, names
        elif roles == 4 and (separator != " " or as_wide or len(names) == 4 or not row_separator):
            return number + 1, row_separator if as_wide and row_separator else separator, names
        elif roles >= 2 and (as_wide or (separator != " " and not first_row)):
            find_columns(names)  # Says which name is missing.
    return None


def _stated_sensor(above: list[str]) -> Sensor | None:
    """From a line of `width height`, as rpg_e2vid writes, or Metavision's `%geometry:width,height`."""
    for line in above:
        if size := re.fullmatch(r"\s*(?:% ?geometry[: ])?([0-9]+)[\s,;|x]+([0-9]+)[\s,;|]*", line):
            return Sensor.parse(f"{size[1]}x{size[2]}")
    return None


def _numbers(rows: list[list[str]]) -> np.ndarray:
    plain = ([FLAGS.get(field.lower(), field) for field in row] for row in rows)
    good = [
        [float(field.replace(",", ".")) for field in row] for row in plain if all(map(NUMBER.fullmatch, row))
    ]
    return np.array(good).reshape(-1, 4)


def _is_events_txt(path: Path, above: list[str], times: list[str], sensor: Sensor | None) -> bool:
    """Whether this is the DAVIS data set's text format, which counts seconds.

    It is known by its nine decimals; or by fractions under its name, its line of sizes or v2e's mark.
    """
    if path.suffix.lower() != ".txt":
        return False
    decimals = [time.replace(",", ".").partition(".")[2] for time in times]
    if decimals and all(len(digits) == 9 and digits.isdigit() for digits in decimals):
        return True
    marked = path.stem.lower() == "events" or sensor is not None or "#!events.txt" in above
    values = [float(time.replace(",", ".")) for time in times if NUMBER.fullmatch(time)]
    return marked and not all(value.is_integer() for value in values)
