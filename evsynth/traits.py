"""What a prompt can say beside its class, such as a speed or a place."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

Traits = Mapping[str, Sequence[str]]
"""Each trait's name, and the values that it can take."""


class Meaning(NamedTuple):
    class_name: str | None
    """None for a prompt that is to be refused."""
    stated: Mapping[str, str] | None = None
    """Its traits; None if nobody has said what they are."""


def choices(traits: Traits, stated: Mapping[str, Any]) -> list[int]:
    """For each trait, 0 if it is not stated, and otherwise its value's position from 1."""
    return [values.index(stated[name]) + 1 if stated.get(name) else 0 for name, values in traits.items()]
