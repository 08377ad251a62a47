"""What a source of training clips states about itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from evsynth.events.clip import Sensor
from evsynth.formats.rows import Labelled
from evsynth.motion.gestures import Gesture
from evsynth.sections import Values
from evsynth.sources.settings import SourceSettings
from evsynth.sources.unpacking import opened
from evsynth.traits import Traits


class Download(NamedTuple):
    name: str
    url: str
    md5: str


class Extent(NamedTuple):
    """How much there is to learn from."""

    sensor: Sensor
    seconds: float
    """The length of a clip."""
    clips: int


class Survey(NamedTuple):
    """What `init` learns from the data."""

    settings: Values
    """Those of the section `source` that describe them."""
    extent: Extent
    findings: list[str]
    """Lines that tell the user."""
    fewest_clips: int | None = None
    """About how many the smallest class has."""


@dataclass(frozen=True)
class Source:
    name: str
    title: str
    clips: Callable[[Sequence[Path], SourceSettings, Sensor], Iterator[Labelled]]
    """The clips of `settings.classes` in what `open` gives, scaled or not, each with its class and split."""
    open: Callable[[Path, Path], AbstractContextManager[list[Path]]] = opened
    """From `source.data` and a scratch folder to the paths to read."""
    origin: Literal["recorded", "simulated"] = "recorded"
    credit: str | None = None
    license: str | None = None
    """An SPDX identifier."""
    url: str | None = None
    classes: tuple[str, ...] = ()
    """All that it can have; none, if its data name them."""
    sensor: Sensor | None = None
    extent: Extent | None = None
    """What its users usually have of it."""
    defaults: Values = field(default_factory=dict)
    """Those of the section `source`. A file that `data` names here comes with each new workspace."""
    survey: Callable[[Sequence[Path], SourceSettings], Survey] | None = None
    downloads: tuple[Download, ...] = ()
    gestures: Callable[[Path], Mapping[str, Gesture]] = lambda data: {}
    """The motion behind each class, where its data say."""
    traits: Traits = field(default_factory=dict)
    """What its clips' rows can state beside their class."""

    def provenance(self) -> dict[str, Any]:
        credits = {key: getattr(self, key) for key in ("name", "title", "credit", "license", "url")}
        return credits | {"real": self.origin == "recorded"}
