"""What a source of training clips states about itself."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evsynth.events.clip import Clip, Sensor
from evsynth.settings.schema import SourceSettings


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    credit: str
    license: str | None
    """An SPDX identifier."""
    url: str | None
    real: bool
    classes: tuple[str, ...]
    sensor: Sensor
    preset: dict[str, Any]
    """Settings that suit its time scale."""
    clips: Callable[[Path, SourceSettings], Iterator[tuple[Clip, dict[str, Any]]]]
    """Each clip in a folder, with its `label` and `split`, and if it has them its `group` and `prompt`."""

    def provenance(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "title", "credit", "license", "url", "real")}
