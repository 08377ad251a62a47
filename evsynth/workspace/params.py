"""Reading, writing and editing `params.yaml`."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, Tag, ValidationError
from ruamel.yaml import YAML, CommentedMap, RoundTripRepresenter, SafeRepresenter, YAMLError

from evsynth.errors import UserError
from evsynth.files import new_file
from evsynth.workspace.settings import Settings
from evsynth.yaml_files import read_yaml

HEADER = """All that `dvc repro` runs with. After an edit it runs only the stages that the edit concerns.
The settings that people change most come first. `evsynth init` has chosen those further down to suit
the source; of them, people change `sampling.guidance`, `sampling.noise_hz` and each network's `steps`."""
FIRST = ("seed", "dataset", "cleaning", "compute", "source", "sampling", "gate")
FIRST_IN = {"source": ("name", "data", "classes"), "sampling": ("guidance", "noise_hz", "deformation")}
"""The file's order. What is not named here follows, in the order of its class."""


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


def left_out(values: Mapping[str, Any], whole: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of `whole` that `values` lack, by their dotted keys."""
    found: dict[str, Any] = {}
    for key, value in whole.items():
        if isinstance(value, dict):
            found |= {f"{key}.{inner}": own for inner, own in left_out(values.get(key, {}), value).items()}
        elif key not in values:
            found[key] = value
    return found


def write_params(path: Path, settings: Settings) -> None:
    """Write every setting, each under its explanation."""
    document = _commented(settings, 0, FIRST)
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
        if isinstance(value, dict) and value.keys() == section.get(name, {}).keys():
            section[name].update(value)
        else:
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


def _commented(section: BaseModel, depth: int, first: Sequence[str]) -> CommentedMap:
    document, described = CommentedMap(), type(section).model_fields
    for name in dict.fromkeys([*first, *described]):
        value, field = getattr(section, name), described[name]
        is_section = isinstance(value, BaseModel)
        document[name] = _commented(value, depth + 1, FIRST_IN.get(name, ())) if is_section else value
        gap = "\n" if is_section and not depth else ""
        if comment := gap + (field.description or ""):
            document.yaml_set_comment_before_after_key(name, before=comment, indent=2 * depth)
    return document


class _Representer(RoundTripRepresenter):
    """Writes `null`. A class of its own, since ruamel's is shared with all else in the process."""


_Representer.add_representer(type(None), SafeRepresenter.represent_none)


def _editor() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width, yaml.Representer = True, 4096, _Representer
    return yaml


def _dump(document: CommentedMap, path: Path) -> None:
    with new_file(path) as partial:
        _editor().dump(document, partial)
