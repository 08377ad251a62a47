"""The `%` lines at the top of Prophesee's `.raw` and `.dat` files."""

import re
from pathlib import Path
from typing import NamedTuple

from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import header_lines

_LINE = re.compile(rb"% [^\x00-\x08\x0e-\x1f]+")
_FACT = re.compile(r"(?:^% |;)(width|height|geometry|t0)[ =](\d[\dx]*|(?<=geometry )\S+)", re.MULTILINE)


class Header(NamedTuple):
    text: str  # In lower case
    length: int
    sensor: Sensor | None
    t0: int  # faery stores times from zero, and the first one here.
    following: bytes


def read_header(path: Path) -> Header:
    lines, following = header_lines(path, _LINE, (b"% end\n", b"% end\r"))
    raw = b"".join(lines)
    text = raw.decode("ascii", errors="replace").lower()
    said = dict(reversed(_FACT.findall(text)))
    size = (
        f"{said['width']}x{said['height']}" if "width" in said and "height" in said else said.get("geometry")
    )
    t0 = said.get("t0", "")
    start = int(t0) if t0.isdigit() and len(t0) <= 18 else 0
    return Header(text, len(raw), Sensor.parse(size) if size else None, start, following)
