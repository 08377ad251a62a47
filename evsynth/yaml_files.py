"""Reading the YAML files that users edit."""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.reader import Reader

from evsynth.errors import UserError

MAX_BYTES = 2**22
ITEM = re.compile(r"( *)-[ \t]")
OPENS = re.compile(r"-[ \t]+(?:$|[-#\[{|>]|.*:(?:\s|$))")
"""An item that may hold a list of its own."""


def read_yaml(path: Path, parser: YAML) -> Any:
    if not path.is_file():
        raise UserError(f"{path} is missing. Restore it, or copy it from a new `evsynth init`.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_BYTES >> 20} MiB, the most that evsynth reads. Shorten it."
        )
    try:
        content = path.read_bytes()
        text = io.StringIO(_aligned(content.decode(str(Reader(content).encoding))))
        text.name = str(path)
        return parser.load(text)
    except (YAMLError, UnicodeError) as error:
        raise UserError(f"{path} is not valid YAML. Mend it where it says:\n{error}") from error


def _aligned(text: str) -> str:
    """Move an item that is indented too far under the one above. YAML would run the two together."""
    lines, indent = re.split(r"\r\n?|\n", text), None
    for number, line in enumerate(lines):
        bare, item = line.strip(), ITEM.match(line)
        if item and indent is not None and len(item[1]) > indent:
            lines[number] = " " * indent + bare
        elif item:
            indent = None if OPENS.match(bare + " ") else len(item[1])
        elif bare and not bare.startswith("#") and len(line) - len(line.lstrip()) <= (indent or 0):
            indent = None
    return "\n".join(lines)
