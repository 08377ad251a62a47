"""What every section of `params.yaml` is made of.

A package states its own sections in its `settings.py`, where a field's docstring becomes its comment in
the file. None of those imports torch, so that checking the settings is instant.
"""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

MAX_SECONDS = 600
MAX_CLIPS = 10_000_000
MAX_SEED = 2**63 - 1

Share = Annotated[float, Field(ge=0, le=0.5)]
Seconds = Annotated[float, Field(ge=0.001, le=MAX_SECONDS)]
NoiseRate = Annotated[float, Field(ge=0, le=100)]

Values = dict[str, Any]
"""Some settings, nested as in the file, and not checked yet."""


class Section(BaseModel):
    """A group of settings that takes no unknown key and no value of another type."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def merged(*layers: Mapping[str, Any]) -> Values:
    """Each layer over the ones before. A network takes no sizes from one of another family."""
    result: Values = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            merges = isinstance(below, dict) and isinstance(value, dict)
            if merges and key == "network":
                merges = len({_family(own["name"]) for own in (result[key], value) if "name" in own}) < 2
            result[key] = merged(result[key], value) if merges else value
    return result


def _family(name: object) -> str:
    """`poisson-grid` is of the family `poisson`."""
    return str(name).partition("-")[0]
