"""`events.txt` and CSV. Arrow parses a block of rows; a block that it cannot take is tidied row by row."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.columns import FIRST_ROWS, Columns, to_chunks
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
BLOCK_BYTES = 1 << 20
NO_TABLE = "This is no table in UTF-8 text, or it is damaged. Save it as CSV UTF-8."
MEND = "Mend it, or copy the file again if it is cut off."
_GROUPED = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
_PLAIN = re.compile(r"[-+0-9.,;|\seE]+")
_TIDY = Layout(0, " ", 4, [0, 1, 2, 3])


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    layout = find_layout(path, _top(path))
    if layout is None:
        if path.suffix.lower() != ".txt":  # Only there does a recording without events leave nothing.
            raise UserError("The file has neither a header nor events. Export it again.")
        return Recording(path, sensor, lambda size: iter(()))
    unit = layout.stated_unit or time_unit or layout.usual_unit
    return Recording(path, layout.sensor or sensor, lambda size: to_chunks(_tables(path, layout, unit), unit))


def _top(path: Path) -> list[str]:
    """The first lines: enough to hold two dozen events, or some hundred where rows have words in them."""
    lines: list[str] = []
    plain = filled = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while plain < 24 and filled < FIRST_ROWS and len(lines) < MAX_LINES_ABOVE:
            if not (line := file.readline(MAX_LINE)):
                break
            if "\0" in line or len(line) == MAX_LINE:
                raise UserError(NO_TABLE)
            lines.append(line.removesuffix("\n"))
            if not is_blank(lines[-1]):
                plain, filled = plain + bool(_PLAIN.fullmatch(line)), filled + 1
    if len(lines) == MAX_LINES_ABOVE and not filled:
        raise UserError(f"The first {MAX_LINES_ABOVE:,} lines hold no event. Remove them.")
    return lines


def _blocks(path: Path, skip: int) -> Iterator[bytes]:
    """The file after its first `skip` lines, in blocks of whole lines."""
    with path.open(encoding="latin-1", newline="") as text:  # A character is then a byte.
        start = sum(len(text.readline()) for _ in range(skip))
    with path.open("rb") as file:
        file.seek(start)
        rest = b""
        while more := file.read(BLOCK_BYTES):
            data = rest + more
            end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if len(rest := data[end:]) > MAX_LINE:
                raise UserError(NO_TABLE)
            yield data[:end]
        yield rest


def _tables(path: Path, layout: Layout, unit: str | None) -> Iterator[Columns]:
    # Nobody groups seconds. Milliseconds often have three decimals, after the mark that suits the separator.
    grouping = {"us": ".,", "ns": ".,", "ms": "." if layout.separator == ";" else ","}.get(unit or "", "")
    line, before = layout.skip + 1, -np.inf
    for block in filter(None, _blocks(path, layout.skip)):
        columns = _parse(block, layout)
        if not columns or ("." in grouping and _may_be_grouped(columns[0])):
            tidy = _tidy(block.decode("utf-8-sig", errors="replace"), layout, line, grouping)
            if not (columns := _parse(tidy.encode(), _TIDY)) and tidy:
                raise UserError(f"From line {line} on, a number is out of range. {MEND}")
        if columns and len(t := columns[0]):
            # Cut within its last number, a row still parses. If that is its time, the cut shows.
            if not block.endswith((b"\n", b"\r")) and layout.places[0] == layout.width - 1 and t[-1] < before:
                raise cut_off(f"in line {line}, whose time is unfinished")
            before, grouping = t[-1], "" if t.dtype.kind == "f" else grouping  # A mark was a decimal one.
            yield columns
        line += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) or block.count(b"\r")


def _may_be_grouped(t: NDArray) -> bool:
    return t.dtype.kind == "f" and t.max() < 1000


def _parse(data: bytes, layout: Layout) -> Columns | None:
    """The columns t, x, y and p, or None unless every row is regular and they hold plain numbers."""
    if b"#" in data or b"%" in data or b"/" in data:
        return None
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


def _tidy(block: str, layout: Layout, first_line: int, grouping: str) -> str:
    """The block as rows of `t x y p` with decimal points, or an error that names the line at fault.

    `grouping` holds the marks that could group thousands. A time such as 1.500 then needs another, such
    as 1.5, to show that the mark is a decimal one.
    """
    rows, doubt, decimal = [], None, not grouping
    for number, line in enumerate(re.split(r"\r\n?|\n", block), first_line):
        if is_blank(line):
            continue
        fields = split(without_comment(line), layout.separator)
        if len(fields) <= max(layout.places) or any(fields[layout.width :]):
            raise UserError(
                f"Line {number} has {len(fields)} fields, not {layout.width}: {line[:80]!r}. {MEND}"
            )
        t, x, y, p = (fields[place].replace("−", "-") for place in layout.places)
        p = FLAGS.get(p.lower(), p)
        for name, value in zip("txyp", (t, x, y, p), strict=True):
            if not NUMBER.fullmatch(value):
                raise UserError(
                    f"Line {number} has {value[:40]!r} for {name}, which is no plain number. {MEND}"
                )
        if not decimal and any(mark in t for mark in grouping):
            decimal = not _GROUPED.fullmatch(t)
            doubt = doubt or (number, t)
        rows.append(f"{t} {x} {y} {p}\n")
    if doubt and not decimal:
        raise UserError(
            f"Line {doubt[0]} has the time {doubt[1]}, whose mark may be for decimals or for thousands. "
            "Save whole microseconds without grouping, or seconds."
        )
    return "".join(rows).replace(",", ".")
