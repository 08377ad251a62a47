"""The prompt file: each class's name, then a list of its prompts."""

from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import YAML, CommentedMap

from evsynth.errors import UserError
from evsynth.names import class_key
from evsynth.text.words import STARTERS
from evsynth.yaml_files import read_yaml

MAX_PROMPTS = 20_000
STARTER_NOTE = """Starter prompts, made from each class's name. They build as they are.
Add your own words for a class, and `evsynth generate` understands those too."""
LAYOUT = "Write each class's name and a colon, and under it one `- prompt` a line."


def read_prompts(path: Path, classes: Sequence[str], unused: Sequence[str] = ()) -> dict[str, list[str]]:
    """The prompts of each of `classes`, in their order. The file may also hold those of `unused` ones."""
    # The base loader keeps 7, no and 1.0 as the text that they are.
    document = read_yaml(path, YAML(typ="base", pure=True)) or {}
    if not isinstance(document, dict):
        raise UserError(f"{path} names no classes. {LAYOUT}")
    known = {class_key(name): name for name in classes}
    prompts: dict[str, list[str]] = {name: [] for name in classes}
    for written, entries in document.items():
        name = known.get(class_key(str(written)))
        if name is None and written in unused:
            continue
        if name is None:
            raise UserError(f"{path}: {written!r} is no class in source.classes: {', '.join(classes)}.")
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


def write_starter_prompts(path: Path, classes: Sequence[str]) -> None:
    document = CommentedMap(
        {name: [starter.format(class_key(name)) for starter in STARTERS] for name in classes}
    )
    document.yaml_set_start_comment(STARTER_NOTE)
    yaml = YAML()
    yaml.indent(sequence=4, offset=2)
    yaml.dump(document, path)
