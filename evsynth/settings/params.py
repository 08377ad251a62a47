"""Reading, writing and editing `params.yaml`."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, Tag, ValidationError
from ruamel.yaml import YAML, CommentedMap, YAMLError

from evsynth.errors import UserError
from evsynth.files import new_file
from evsynth.settings.networks import kind_of
from evsynth.settings.schema import Settings
from evsynth.yaml_files import read_yaml

HEADER = "Settings for `dvc repro`. After an edit it runs only the stages that the edit concerns."


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings, each layer over the ones before. A network of another kind takes none of theirs."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            if key == "network" and isinstance(value, dict) and "name" in value:
                below = below if kind_of(below) == kind_of(value) else None
            result[key] = (
                merged(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
            )
    return result


def nested(key: str, value: Any) -> dict[str, Any]:
    """`a.b`, 1 → {a: {b: 1}}."""
    first, _, rest = key.partition(".")
    return {first: nested(rest, value) if rest else value}


def parse_assignment(text: str) -> dict[str, Any]:
    """`KEY=VALUE`, where the value reads as it would in the file."""
    key, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"--set {text!r} has no value. Write KEY=VALUE, such as dataset.clips_per_class=50.")
    try:
        return nested(key.strip(), YAML(typ="safe", pure=True).load(value))
    except YAMLError as error:
        raise UserError(f"--set {text!r}: the value is not valid YAML. Put it in quotes.") from error


def validated(values: Mapping[str, Any], origin: object) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = [_fault(fault) for fault in error.errors()]
        raise UserError("\n  ".join([f"Mend {origin}:", *faults])) from error


def read_params(path: Path) -> dict[str, Any]:
    values = read_yaml(path, YAML(typ="safe", pure=True))
    if not isinstance(values, dict):
        raise UserError(f"{path} holds no settings. Restore it, or copy it from a new `evsynth init`.")
    return values


def write_params(path: Path, settings: Settings) -> None:
    """Write every setting, each under its explanation."""
    document = _commented(settings, 0)
    document.yaml_set_start_comment(HEADER)
    _dump(document, path)


def edit_params(path: Path, changes: Mapping[str, Any]) -> None:
    """Set dotted keys, and leave the rest of the file, comments included, as it is."""
    document = read_yaml(path, _editor())
    for key, value in changes.items():
        *sections, name = key.split(".")
        section = document
        for step in sections:
            section = section.setdefault(step, {})
        section[name] = value
    _dump(document, path)


def _fault(fault: Mapping[str, Any]) -> str:
    section: Any = Settings
    steps = []
    for step in fault["loc"][:-1]:
        # A network's kind stands in the path as if it were a key.
        if kinds := {marked.__metadata__[0].tag: marked.__origin__ for marked in _members(section)}:
            section = kinds[step]
        else:
            section = section.model_fields[step].annotation
            steps.append(step)
    key = ".".join(map(str, steps if _members(section) else [*steps, fault["loc"][-1]]))
    if fault["type"] not in ("extra_forbidden", "invalid_key"):
        rule = "should be a section of settings" if fault["type"] == "model_type" else fault["msg"]
        rule = rule.removeprefix("Input ").removeprefix("Value error, ")
        return f"{key} {rule}, not {repr(fault['input'])[:80]}"
    if close := get_close_matches(str(fault["loc"][-1]), section.model_fields, n=1):
        return f"{key} is no setting. Did you mean {close[0]}?"
    return f"{key} is no setting. The keys there are {', '.join(section.model_fields)}"


def _members(annotation: Any) -> list[Any]:
    """The kinds of network that a setting can be; none for any other setting."""
    return [
        kind for kind in get_args(annotation) if isinstance(getattr(kind, "__metadata__", [None])[0], Tag)
    ]


def _commented(section: BaseModel, depth: int) -> CommentedMap:
    document = CommentedMap()
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        is_section = isinstance(value, BaseModel)
        document[name] = _commented(value, depth + 1) if is_section else value
        gap = "\n" if is_section and not depth else ""
        if comment := gap + (field.description or ""):
            document.yaml_set_comment_before_after_key(name, before=comment, indent=2 * depth)
    return document


def _editor() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _dump(document: CommentedMap, path: Path) -> None:
    with new_file(path) as partial:
        _editor().dump(document, partial)
