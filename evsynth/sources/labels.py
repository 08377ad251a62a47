"""Finding the user's tables of labels, and what each of their columns means."""

import re
from collections.abc import Iterator, Sequence, Set
from functools import partial
from itertools import combinations
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from evsynth.errors import UserError
from evsynth.formats.recordings.columns import NANOSECONDS, unit_among
from evsynth.names import class_key
from evsynth.sources.tables import TEXT, WORKBOOK, Line, Rows, Table, as_number, tables_in

SPLIT_NAMES = (
    dict.fromkeys(["train", "training"], "train")
    | dict.fromkeys(["val", "valid", "validation"], "validation")
    | dict.fromkeys(["test", "testing"], "test")
)
# A column's name is matched in lower case, without its unit and without what joins its words.
MEANINGS = {
    "file": r"(file|recording)(name|path)?|(rel|relative)?path|fname",
    "class": r"(class|label|gesture|action|activity|category)(name)?",
    "start": r"(t|time|ts)?(start|begin|from|onset)(time|ts|timestamp|t)?|t0",
    "end": r"(t|time|ts)?(end|stop|to|until|finish)(time|ts|timestamp|t)?",
    "duration": r"duration|length|dur",
    "group": r"(group|subject|person|participant|user|performer|actor|volunteer|patient|signer)(id|name|no)?",
    "split": r"(data)?(split|set|subset|partition)",
}
COULD_MATTER = re.compile(
    r"\b(start|begin|from|onset|offset|end|stop|to|time|times|timestamp|t ?\d?|frames?|span|interval"
    r"|range|segment|group|subj\w*|person|participant|user|performer|actor|who|pid|sid|split|fold|train|test"
    r"|exclude\w*|skip)\b"
)
"""A column with such a word in its name is never passed over, unless the name shows that it is a note."""
NOTE = re.compile(r"^#|\b(notes?|comments?|remarks?|description|date|day|recorded)\b")
NAMED = re.compile(r"(?<![a-z])(labels|annotations)(?![a-z])|^label$", re.IGNORECASE)
FILE_WORD = re.compile("file|recording|path|fname", re.IGNORECASE)
UNREAD = (".xls", ".ods", ".numbers", ".json")
KNOWN = "file, class, start, end, group and split"


class Label(NamedTuple):
    """A row. What it leaves open is empty."""

    file: str
    class_name: str
    span: tuple[float, float] | None
    group: str
    split: str
    place: str


def label_tables(paths: Sequence[Path]) -> dict[Path, list[Label]]:
    """The files that have a header of labels, whatever their names. One that is named so must have it."""
    found, stems = {}, {path.stem.casefold() for path in paths}
    for path in paths:
        suffix, named = path.suffix.lower(), NAMED.search(path.stem)
        if path.name.startswith("~$"):
            continue
        if suffix in UNREAD and named:
            raise UserError(
                f"{path} may hold labels that evsynth cannot read. Save it as CSV or .xlsx, or move it."
            )
        if suffix in TEXT + WORKBOOK:
            tables = list(tables_in(path, partial(_header_in, stems=None if named else stems)))
            if labels := [label for table in tables for label in _labels(path, table)]:
                found[path] = labels
            elif named:
                raise UserError(
                    f"{path} has no header with the columns file, class, or no row under it. Mend or move it."
                )
            elif tables:
                found[path] = []
    return found


def _meaning(name: str) -> tuple[str | None, float]:
    """What a column holds, and for a time the seconds of its unit."""
    *words, last = _words(name).split() or [""]
    stems = [("".join([*words, last]), 1.0)]
    if unit := unit_among([last]):
        stems.append(("".join(words).removesuffix("in"), NANOSECONDS[unit] / NANOSECONDS["s"]))
    for stem, seconds in stems:
        for meaning, pattern in MEANINGS.items():
            if re.fullmatch(pattern, stem):
                return meaning, seconds
    return None, 1.0


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("µ", "μ").casefold()
    return " ".join(re.findall(r"[^\W_]+", spaced))


def _header_in(top: Rows, stems: Set[str] | None) -> int | None:
    """A note or a recording's title can hold the same words, so a row must name one of the files' `stems`."""
    for at, row in enumerate(top):
        meanings = [_meaning(cell)[0] for cell in row] if FILE_WORD.search(" ".join(row)) else []
        if "file" in meanings and sum(map(bool, row)) > 1:
            column = meanings.index("file")
            names = (PureWindowsPath(cells[column].casefold()) for cells in top[at + 1 :] if cells[column:])
            if stems is None or any({name.name, name.stem} & stems for name in names):
                return at
    return None


def _labels(path: Path, table: Table) -> Iterator[Label]:
    meanings, units = zip(*map(_meaning, table.header), strict=True)
    names = [meaning or f"other {at}" for at, meaning in enumerate(meanings)]
    # Beside a class's name, another column may give its number.
    for at in reversed(range(len(names))):
        numbered = all(row[at].isdecimal() for row, _ in table.rows if row[at:])
        if names[at] == "class" and names.count("class") > 1 and numbered:
            names[at] = f"other {at}"
    for name in MEANINGS:
        if len(same := [given for given, one in zip(table.header, names, strict=True) if one == name]) > 1:
            raise UserError(f"{path}: both {same[0]!r} and {same[1]!r} give the {name}. Keep one.")
    lines, unit = table.lines(names), dict(zip(names, units, strict=True))
    unknown = {name: given for name, given, one in zip(names, table.header, meanings, strict=True) if not one}
    _require_harmless(path, {name: given for name, given in unknown.items() if not _is_note(given)}, lines)
    for line in lines if set(meanings) - {"file", "duration", None} else []:
        split = line.text("split").casefold()
        if split and split not in SPLIT_NAMES:
            raise UserError(
                f"{line.place}: the split is {line.text('split')!r}. Write train, validation or test."
            )
        if "class" in names and not (line.text("class") and line.text("class").isprintable()):
            raise UserError(f"{line.place}: the class is {line.text('class')!r}. Give it a plain name.")
        group = class_key(line.text("group"))
        yield Label(
            line.text("file"),
            line.text("class"),
            _span(line, unit),
            group,
            SPLIT_NAMES.get(split, ""),
            line.place,
        )


def _is_note(name: str) -> bool:
    return name.startswith("#") or bool(NOTE.search(_words(name)))


def _require_harmless(path: Path, unknown: dict[str, str], lines: list[Line]) -> None:
    """Passing over a time would label a whole recording, and over a person or a split would mix them."""
    suspects = [given for given in unknown.values() if COULD_MATTER.search(_words(given))]
    has_classes = any(line.text("class") for line in lines)
    for name, given in unknown.items():
        values = {line.text(name).casefold() for line in lines} - {""}
        could_be_classes = not has_classes and len(values) < len(lines)
        if values and (values <= SPLIT_NAMES.keys() or could_be_classes):
            suspects.append(given)
    if not any(line.text("start") for line in lines):
        for first, second in combinations(unknown, 2):
            pairs = [(as_number(x.text(first)), as_number(x.text(second))) for x in lines if x.text(first)]
            if pairs and all(a is not None and b is not None and a < b for a, b in pairs):
                suspects.append(unknown[first])
    if suspects:
        raise UserError(
            f"{path}: the column {suspects[0]!r} may give a class, a time, a person or a split, and "
            f"evsynth knows {KNOWN}. Rename it, with times in seconds, or put # before its name to have it "
            "passed over."
        )


def _span(line: Line, unit: dict[str, float]) -> tuple[float, float] | None:
    def seconds(column: str) -> float:
        if unit.get(column, 1) < 1 and re.fullmatch(r"\d{1,3}[.,]\d{3}", line.text(column)):
            raise UserError(
                f"{line.place}: {line.text(column)} may group thousands. Write it without the mark."
            )
        return line.number(column) * (1 if ":" in line.text(column) else unit.get(column, 1))

    if not (line.text("start") or line.text("end")):
        return None
    start = seconds("start")
    end = start + seconds("duration") if line.text("duration") and not line.text("end") else seconds("end")
    if start >= end:
        raise UserError(f"{line.place}: start must come before end.")
    return start, end
