"""Tables of numbers to events: which column is which, the unit of time, and what a value may be."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import MAX_SIDE
from evsynth.formats.recordings.recording import Chunk

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
MAX_US = 2**61
FEWEST_ROWS = 16  # Fewer can fit another order of columns by chance.
FIRST_ROWS = 256
CUSTOMARY = "us by custom"
# No camera is so quiet that its median gap stays this long for so long, and no clock in µs has got so far.
QUIET_GAP_US, QUIET_US, LATEST_US = 5000, 10_000_000, 10**16

ASK_UNIT = "Pass --time-unit s, ms, us or ns (in Python, time_unit=)."

Columns = Sequence[NDArray]

_NAMES = {
    "t": re.compile(r"t|ts|times?|time ?stamps?"),
    "x": re.compile(r"xs?|col|column"),
    "y": re.compile(r"ys?|row"),
    "p": re.compile(r"ps?|pol|polarity|polarities|on|on off|sign"),
}
_UNITS = {
    "s": re.compile(r"s|secs?|seconds?"),
    "ms": re.compile(r"ms|msecs?|millis|milliseconds?"),
    "us": re.compile(r"[uμ]s|[uμ]secs?|micros|microseconds?"),
    "ns": re.compile(r"ns|nsecs?|nanos|nanoseconds?"),
}


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.partition("@")[0])
    return [word for word in re.findall(r"[^\W_]+", spaced.casefold()) if word not in ("event", "events")]


def role(name: str) -> str | None:
    """Which of t, x, y and p a column's name stands for. Words after the first may give a unit."""
    words = _words(name)
    heads = [*words[:1], " ".join(words[:2])]
    return next((key for key, names in _NAMES.items() if any(map(names.fullmatch, heads))), None)


def find_columns(names: Sequence[str]) -> list[int]:
    """Where t, x, y and p stand among `names`."""
    roles = [role(name) for name in names]
    places = []
    for key in "txyp":
        found = [place for place, given in enumerate(roles) if given == key]
        if len(found) > 1:  # Beside `x`, `x_rectified` is just another column.
            found = [place for place in found if len(_words(names[place])) == 1] or found
        if len(found) != 1:
            raise UserError(
                f"{'More than one' if found else 'No'} column is {key} among {list(names)[:12]}. "
                "Name the columns t, x, y and p."
            )
        places += found
    return places


def unit_in(name: str) -> str | None:
    """The unit of time that a name such as `t_us` or `Time [ms]` states."""
    return unit_among(_words(name)[1:])


def unit_among(words: Sequence[str]) -> str | None:
    """The unit of time that one of some words, in lower case, spells."""
    return next((unit for unit, spellings in _UNITS.items() if any(map(spellings.fullmatch, words))), None)


def unit_of(name: str, dtype: np.dtype, time_unit: str | None) -> str | None:
    """The unit of a typed column: the one in its name, else the caller's, else custom's for integers."""
    return unit_in(name) or time_unit or (CUSTOMARY if dtype.kind in "iu" else None)


def unnamed_order(rows: NDArray, usual: str) -> list[int]:
    """Where t, x, y and p stand among four columns without names, given a file's first rows.

    The format's `usual` order holds unless the rows rule it out and fit exactly one of the others.
    """

    def fits(order: str) -> bool:
        table = rows.T[[order.index(key) for key in "txyp"]].astype(np.float64)
        t, xy, p = table[0], table[1:3], table[3]
        rises, falls = np.count_nonzero(t[1:] > t[:-1]), np.count_nonzero(t[1:] < t[:-1])
        pixels = (np.rint(xy).clip(0, MAX_SIDE - 1) == xy).all()
        return bool(pixels and (abs(p) <= 1).all() and falls * 4 <= rises)

    if rows.dtype.kind in "iuf" and len(rows) >= FEWEST_ROWS and not fits(usual):
        others = [order for order in ("txyp", "xypt", "xytp") if fits(order)]
        if len(others) == 1:
            usual = others[0]
    return [usual.index(key) for key in "txyp"]


def to_chunks(tables: Iterable[Columns], unit: str | None) -> Iterator[Chunk]:
    """Check and convert the columns t, x, y and p of one file, part by part. Any event needs a `unit`."""
    polarities: set[int] = set()
    for columns in tables:
        if len(columns[0]):
            if unit == CUSTOMARY:
                _require_microseconds(columns[0])
                unit = "us"
            yield to_chunk(columns, unit, polarities)


def _require_microseconds(t: NDArray) -> None:
    """Some tools, such as vid2e, store whole nanoseconds under the same names."""
    first = t[: 4 * QUIET_US // QUIET_GAP_US]
    quiet = len(first) >= FEWEST_ROWS and int(first.max()) - int(first.min()) >= QUIET_US
    if first[0] > LATEST_US or (quiet and np.median(np.diff(np.sort(t))) > QUIET_GAP_US):
        raise UserError(
            "The file does not give its unit of time, and its times look like nanoseconds, not the usual "
            f"microseconds. {ASK_UNIT}"
        )


def to_chunk(columns: Columns, unit: str | None, polarities: set[int]) -> Chunk:
    """`polarities` gathers the file's values: 0 in one part and −1 in another is no polarity either."""
    if unit is None:
        raise UserError(f"The file does not give its unit of time. {ASK_UNIT}")
    t, x, y, p = map(np.ascontiguousarray, columns)
    return Chunk(microseconds(t, unit), _pixels("x", x), _pixels("y", y), _polarity(p, polarities))


def _require_numbers(name: str, column: NDArray) -> None:
    if column.dtype.kind not in "biuf" or column.ndim != 1:
        raise UserError(f"{name} holds {column.dtype} and must hold one number an event.")


def microseconds(t: NDArray, unit: str) -> NDArray[np.int64]:
    """Times rounded to whole microseconds. Integers never pass through floats, which lose Unix times."""
    _require_numbers("t", t)
    scale = NANOSECONDS[unit]
    for extreme in (t.min(), t.max()):
        if not abs(float(extreme)) * max(scale / 1000, 0.25) <= MAX_US:
            raise UserError(f"t holds {extreme}, which is no time in {unit}. Check the file and the unit.")
    if t.dtype.kind == "f":
        scaled = np.multiply(t, scale / 1000, dtype=np.float64)
        return np.rint(scaled, out=scaled).astype(np.int64)
    t = np.require(t, np.int64, ("C", "A", "W"))
    if unit == "ns":
        return (t // 500 + 1) // 2
    return t if unit == "us" else t * (scale // 1000)


def _pixels(name: str, column: NDArray) -> NDArray[np.int16]:
    _require_numbers(name, column)
    with np.errstate(invalid="ignore"):
        pixels = np.require(column, np.int16, ("C", "A", "W"))
    if column.dtype != np.int16 and not (same := pixels == column).all():
        raise UserError(
            f"{name} holds {column[same.argmin()]}, which is no pixel. "
            f"Pixels are whole numbers from 0 to {MAX_SIDE - 1}."
        )
    return pixels


def _polarity(p: NDArray, seen: set[int]) -> NDArray[np.int8]:
    _require_numbers("p", p)
    on = p == 1
    left = len(p) - np.count_nonzero(on)
    if left < len(p):
        seen.add(1)
    for value in (0, -1):
        if left and (count := np.count_nonzero(p == value)):
            seen.add(value)
            left -= count
    if left or {0, -1} <= seen:
        values = ", ".join(f"{value:g}" for value in np.union1d(p, list(seen))[:8])
        raise UserError(f"Polarity must be true/false, 0/1 or -1/1, but holds {values}. Check the columns.")
    return on.view(np.int8)
