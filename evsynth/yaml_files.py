"""Reading the YAML files that users edit."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from evsynth.errors import UserError

MAX_BYTES = 2**22


def read_yaml(path: Path, parser: YAML) -> Any:
    if not path.is_file():
        raise UserError(f"{path} is missing. Restore it, or copy it from a new `evsynth init`.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(
            f"{path} is larger than {MAX_BYTES >> 20} MiB, the most that evsynth reads. Shorten it."
        )
    try:
        return parser.load(path)
    except YAMLError as error:
        raise UserError(f"{path} is not valid YAML. Mend it where it says:\n{error}") from error
