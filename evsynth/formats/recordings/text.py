"""`events.txt` and CSV. Arrow parses a block of rows; a block that it cannot take is tidied row by row."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import pyarrow as pa
from pyarrow import csv

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.columns import Columns, to_chunks
from evsynth.formats.recordings.recording import Recording, cut_off
from evsynth.formats.recordings.text_layout import (
    FLAGS,
    NUMBER,
    Layout,
    find_layout,
    is_blank,
    split,
    without_comment,
)

MAX_LINE = 1 << 16
MAX_LINES_ABOVE = 10_000
BLOCK_CHARACTERS = 1 << 20
_GROUPED = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    layout = find_layout(path, _top(path))
    if layout is None:
        return Recording(path, sensor, lambda size: iter(()))
    unit = layout.stated_unit or time_unit or layout.usual_unit
    return Recording(path, layout.sensor or sensor, lambda size: to_chunks(_tables(path, layout), unit))


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _line(file: TextIO) -> str:
    line = file.readline(MAX_LINE)
    if "\0" in line or len(line) == MAX_LINE:
        raise UserError("This is no table in UTF-8 text, or it is damaged. Save it as CSV UTF-8.")
    return line


def _top(path: Path) -> list[str]:
    """The lines up to the first few dozen that begin like an event."""
    lines: list[str] = []
    rows = 0
    with _open(path) as file:
        while rows < 64 and (line := _line(file)):
            lines.append(line.removesuffix("\n"))
            rows += bool(re.search(r"[0-9]", line)) and not is_blank(lines[-1])
            if len(lines) > MAX_LINES_ABOVE:
                if rows:
                    break
                raise UserError(f"The first {MAX_LINES_ABOVE:,} lines hold no event. Remove them.")
    return lines


def _tables(path: Path, layout: Layout) -> Iterator[Columns]:
    with _open(path) as file:
        for _ in range(layout.skip):
            _line(file)
        line, before = layout.skip + 1, None
        while block := file.read(BLOCK_CHARACTERS) + _line(file):
            columns = _parse(block, layout) or _parse(_tidy(block, layout, line), _TIDY)
            line += block.count("\n")
            if columns and len(t := columns[0]):
                before = t[-2] if len(t) > 1 else before
                # Cut within its last number, a row still parses. If that is its time, the cut shows.
                unfinished = not block.endswith("\n") and layout.places[0] == layout.width - 1
                if unfinished and before is not None and t[-1] < before:
                    raise cut_off(f"in line {line}, whose time is unfinished")
                before = t[-1]
                yield columns


_TIDY = Layout(0, " ", 4, [0, 1, 2, 3])


def _parse(block: str, layout: Layout) -> Columns | None:
    """The columns t, x, y and p, or None unless every row is regular and they hold plain numbers."""
    if "#" in block or "%" in block or "/" in block:
        return None
    data = block.encode()
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(layout.width)))
            ),
            csv.ParseOptions(delimiter=layout.separator),
            csv.ConvertOptions(include_columns=list(map(str, layout.places)), null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    kinds = table.schema.types
    if not all(kind in (pa.int64(), pa.float64()) for kind in kinds[: 3 if kinds[3] == pa.bool_() else 4]):
        return None
    return [column.to_numpy() for column in table.columns]


def _tidy(block: str, layout: Layout, first_line: int) -> str:
    """The block as rows of `t x y p` with decimal points, or an error that names the line at fault."""
    rows, doubt, decimal_comma = [], None, layout.separator == ";"
    for number, line in enumerate(block.split("\n"), first_line):
        if is_blank(line):
            continue
        fields = split(without_comment(line), layout.separator)
        if len(fields) <= max(layout.places) or any(fields[layout.width :]):
            raise UserError(
                f"Line {number} has {len(fields)} of {layout.width} fields: {line[:80]!r}. "
                "Mend it, or copy the file again if it is cut off."
            )
        t, x, y, p = (fields[place].replace("−", "-") for place in layout.places)
        p = FLAGS.get(p.lower(), p)
        for name, value in zip("txyp", (t, x, y, p), strict=True):
            if not NUMBER.fullmatch(value):
                raise UserError(
                    f"Line {number} has {value[:40]!r} for {name}, which is no plain number. "
                    "Mend it, or copy the file again if it is cut off."
                )
            if "," in value and not decimal_comma:
                if _GROUPED.fullmatch(value):
                    doubt = doubt or (number, value)
                else:
                    decimal_comma = True
        rows.append(f"{t} {x} {y} {p}\n")
    if doubt and not decimal_comma:
        raise UserError(
            f"Line {doubt[0]} has {doubt[1]!r}, whose comma may mark decimals or thousands. "
            "Save numbers with a decimal point and no grouping."
        )
    return "".join(rows).replace(",", ".")
