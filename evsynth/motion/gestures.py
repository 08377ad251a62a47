"""The gesture file: where the hands go, in a few styles, and the words for it."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML

from evsynth.errors import UserError
from evsynth.files import sha256
from evsynth.names import class_key
from evsynth.yaml_files import read_yaml

LAYOUT = "Write each gesture's name and a colon, and under it `tempo` and `styles`, or `like`."
OPPOSITE = {
    "right": "left",
    "left": "right",
    "clockwise": "counter-clockwise",
    "counter-clockwise": "clockwise",
}


def _as_range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _lowered(entry: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in entry.items()}


AsRange = BeforeValidator(_as_range)
Length = Annotated[float, Field(ge=-150, le=150)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Hertz = Annotated[float, Field(ge=0.1, le=8)]
# A number, or [low, high], from which each performer draws their own.
Lengths = Annotated[tuple[Length, Length], AsRange]
Fractions = Annotated[tuple[Fraction, Fraction], AsRange]
Point = tuple[Lengths, Lengths, Lengths]
"""Centimetres out from the body's middle towards the hand's own side, up from the shoulders, and forward."""
STILL: Point = ((0, 0), (0, 0), (0, 0))


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, entry: Any) -> Any:
        return _lowered(entry) if isinstance(entry, dict) else entry


class Arm(_Entry):
    at: Point
    """Where the wrist is."""
    path: list[Point] = Field(default=[STILL], min_length=1, max_length=64)
    """Offsets from there that it passes through in one cycle, at even times."""
    elbow: Fractions = (0.1, 0.5)
    """0 lets the elbow hang, 1 lifts it out to the side."""
    pivot: Fractions = (0, 0.3)
    """0 moves the whole arm, 1 holds the elbow still."""
    flick: Fractions = (0, 0.3)
    """How far the wrist bends along with the path."""
    aim: Point = STILL
    """Where the fingers point, as 10 cm against the forearm's own 10 cm."""
    fist: Fraction = 0.3
    """The share of performers who close the hand."""
    wander: Lengths = (0.5, 2.5)
    """Centimetres by which the wrist drifts."""
    rate: Annotated[float, Field(ge=0.1, le=4)] = 1
    """Its cycles for each of the gesture's."""


class Style(_Entry):
    right: Arm | None = None
    left: Arm | None = None
    both: Arm | None = None
    lag: Fractions = (0, 0)
    """The share of a cycle by which the left hand follows the right."""
    lean: Lengths = (0, 0)
    """Centimetres by which the shoulders swing to either side."""
    mirrored: Fraction = 0
    """The share of performers who do it with the other hand."""
    weight: Annotated[float, Field(gt=0, le=1000)] = 1
    """How common it is beside the other styles."""

    @model_validator(mode="after")
    def _moves(self) -> Self:
        if self.both and (self.right or self.left):
            raise ValueError("give `both`, or `right` and `left`")
        if not (
            any(self.lean) or any(arm and len(arm.path) > 1 for arm in (self.right, self.left, self.both))
        ):
            raise ValueError("nothing moves: give an arm a `path` of two points or more, or give `lean`")
        return self


class Gesture(_Entry):
    tempo: Annotated[tuple[Hertz, Hertz], AsRange]
    """Cycles a second, from slow to fast."""
    styles: list[Style] = Field(min_length=1, max_length=100)
    says: list[str] = []
    """Phrases for captions; see `captions.py`."""
    mirror: StrictBool = False
    reverse: StrictBool = False

    @property
    def digest(self) -> str:
        """Changes when the motion does."""
        motion = self.model_dump_json(exclude={"says"}, exclude_defaults=True)
        return hashlib.sha256(motion.encode()).hexdigest()[:16]


def read_gestures(path: Path) -> dict[str, Gesture]:
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UserError(
            f"{path} is no gesture file, which the simulator needs. For recordings, name their --source."
        )
    return dict(_parsed(path, sha256(path) if path.is_file() else None))


@lru_cache(maxsize=4)
def _parsed(path: Path, content: str | None) -> dict[str, Gesture]:
    """Every check of a workspace asks for the gestures. `content` tells an edited file apart."""
    document = read_yaml(path, YAML(typ="safe", pure=True))
    if not (
        isinstance(document, dict) and document and all(isinstance(one, dict) for one in document.values())
    ):
        raise UserError(f"{path} is no list of gestures. {LAYOUT}")
    gestures: dict[str, Gesture] = {}
    for name, entry in document.items():
        known = {class_key(other): gesture for other, gesture in gestures.items()}
        if class_key(str(name)) in known:
            raise UserError(f"{path} names the gesture {name!r} twice. Rename one.")
        entry = _lowered(entry)
        if like := entry.pop("like", None):
            if class_key(str(like)) not in known:
                raise UserError(f"{path}: {name!r} is like {like!r}, which is no gesture above it.")
            entry = _derived(known[class_key(str(like))], entry)
        try:
            gestures[str(name)] = Gesture.model_validate(entry)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
            raise UserError("\n  ".join([f"Mend the gesture {name!r} in {path}:", *faults[:10]])) from error
    return gestures


def _derived(model: Gesture, entry: dict[str, Any]) -> dict[str, Any]:
    """Mirroring swaps <left> and <right> in the phrases. It turns a circle round, and so does reversing."""
    flips = {key: entry.get(key) is True for key in ("mirror", "reverse")}
    swapped = ["right", "left"] * flips["mirror"]
    swapped += ["clockwise", "counter-clockwise"] * (flips["mirror"] != flips["reverse"])
    says = model.says
    for word in swapped:
        says = [phrase.replace(f"<{word}>", f"<{OPPOSITE[word].upper()}>") for phrase in says]
    own = {
        key: getattr(model, key) != flip
        for key, flip in flips.items()
        if isinstance(entry.get(key, False), bool)
    }
    return dict(model) | {"says": [phrase.lower() for phrase in says]} | entry | own
