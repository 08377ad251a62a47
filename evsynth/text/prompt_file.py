"""The prompt file: each class's name, then a list of its prompts."""

from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import YAML

from evsynth.errors import UserError
from evsynth.yaml_files import read_yaml

MAX_PROMPTS = 20_000
LAYOUT = "Write each class's name and a colon, and under it one `- prompt` a line."


def class_key(name: str) -> str:
    """A class's name, without what differs between two people typing it."""
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def read_prompts(path: Path, classes: Sequence[str]) -> dict[str, list[str]]:
    """The prompts of each of `classes`, in their order."""
    # The base loader keeps 7, no and 1.0 as the text that they are.
    document = read_yaml(path, YAML(typ="base", pure=True)) or {}
    if not isinstance(document, dict):
        raise UserError(f"{path} names no classes. {LAYOUT}")
    known = {class_key(name): name for name in classes}
    prompts: dict[str, list[str]] = {name: [] for name in classes}
    for written, entries in document.items():
        name = written if written in prompts else known.get(class_key(str(written)))
        if name is None:
            raise UserError(
                f"{path}: {written!r} is no class of this source, which has {', '.join(classes)}."
            )
        if isinstance(entries, str) and entries:
            raise UserError(
                f"{path}: the prompts of class {name!r} are no list. Start each one's line with `- `."
            )
        for entry in entries if isinstance(entries, list | str) else [entries]:
            if not isinstance(entry, str):
                raise UserError(
                    f"{path}: class {name!r} has the entry {entry}, which is not text. "
                    "Put a prompt that holds a colon or brackets in quotes."
                )
            if entry.strip():
                prompts[name].append(" ".join(entry.split()))
    if empty := [name for name, wordings in prompts.items() if not wordings]:
        raise UserError(f"{path} has no prompts for class {', '.join(map(repr, empty))}. {LAYOUT}")
    if sum(map(len, prompts.values())) > MAX_PROMPTS:
        raise UserError(f"{path} holds more than {MAX_PROMPTS} prompts, the most that evsynth takes.")
    return prompts
