"""The `%` lines at the top of Prophesee's `.raw` and `.dat` files."""

import re
from pathlib import Path
from typing import NamedTuple

from evsynth.events.clip import Sensor
from evsynth.formats.recordings.binary import header_lines

_LINE = re.compile(rb"% [^\x00-\x08\x0e-\x1f]+")


class Header(NamedTuple):
    text: str  # In lower case
    length: int
    sensor: Sensor | None
    t0: int  # faery stores times from zero, and the first one here.


def read_header(path: Path) -> Header:
    raw = b"".join(header_lines(path, _LINE, (b"% end\n", b"% end\r")))
    text = raw.decode("ascii", errors="replace").lower()
    width, height = (
        re.search(rf"(?:^% |;){side}[ =](\d+)", text, re.MULTILINE) for side in ("width", "height")
    )
    geometry = re.search(r"^% geometry (\S+)", text, re.MULTILINE)
    size = f"{width[1]}x{height[1]}" if width and height else geometry and geometry[1]
    t0 = re.search(r"^% t0 (\d{1,18})\s", text, re.MULTILINE)
    return Header(text, len(raw), Sensor.parse(size) if size else None, int(t0[1]) if t0 else 0)
