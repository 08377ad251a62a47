"""What a source of training clips states about itself."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from evsynth.events.clip import Clip, Sensor
from evsynth.settings.schema import SourceSettings

Labelled = tuple[Clip, dict[str, Any]]
"""A clip with its `class_name` and `split`, and if it has them its `group`, `prompt` and traits."""


class Download(NamedTuple):
    name: str
    url: str
    md5: str


class Survey(NamedTuple):
    """What `init` learns from the data: settings that suit them, and lines that tell the user."""

    settings: dict[str, Any]
    findings: list[str]
    fewest_clips: int | None = None
    """About how many the smallest class has."""


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    clips: Callable[[Sequence[Path], SourceSettings, Sensor], Iterator[Labelled]]
    """The clips of `settings.classes` in the unpacked folders or the gesture file, scaled or not."""
    credit: str | None = None
    license: str | None = None
    """An SPDX identifier."""
    url: str | None = None
    real: bool = True
    classes: tuple[str, ...] = ()
    """All that it can have; none, if its data name them."""
    sensor: Sensor | None = None
    preset: dict[str, Any] = field(default_factory=dict)
    """Settings that suit its time scale."""
    recipes: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What it adds to the recipe of that name."""
    survey: Callable[[Sequence[Path], SourceSettings], Survey] | None = None
    downloads: tuple[Download, ...] = ()

    def provenance(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "title", "credit", "license", "url", "real")}
