"""A clip's row in a manifest."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from evsynth.events.clip import Clip, Sensor

UNNUMBERED = -1


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """All that is said of a clip. Each step that handles the clip returns a row that says more.

    The fields up to `row_group` are in every manifest, and the others in those that have a value for them.
    """

    clip_id: int = UNNUMBERED
    label: int | None = None
    class_name: str = ""
    """Empty for an unlabelled clip."""
    prompt: str | None = None
    seed: int | None = None
    width: int = 0
    height: int = 0
    duration_us: int = 0
    n_events: int = 0
    split: str = "train"
    group: str | None = None
    file: str = ""
    row_group: int = 0

    candidate: int | None = None
    caption: str | None = None
    further: Mapping[str, Any] = field(default_factory=dict)
    """Any other columns, such as the traits that a generator obeys."""
    noise_hz: float | None = None
    removed_share: float | None = None
    reason: str | None = None
    predicted_class: str | None = None
    confidence: float | None = None
    nearest_clip: int | None = None
    copy_distance: float | None = None
    deformation: float | None = None

    @classmethod
    def from_cells(cls, cells: Mapping[str, Any]) -> Self:
        known = {name: value for name, value in cells.items() if name in _COLUMNS and value is not None}
        return cls(**known, further={name: value for name, value in cells.items() if name not in _COLUMNS})

    def cells(self) -> dict[str, Any]:
        """The values by their columns' names, without the fields that have none."""
        cells: dict[str, Any] = {}
        for name in _FIELDS:
            if name == "further":
                cells |= self.further
            elif (value := getattr(self, name)) is not None:
                cells[name] = value
        return cells

    def cell(self, column: str) -> Any:
        return getattr(self, column) if column in _COLUMNS else self.further.get(column)

    @property
    def sensor(self) -> Sensor:
        return Sensor(self.width, self.height)

    @property
    def is_copy(self) -> bool:
        """Whether the clip is all but a training clip, whatever else is wrong with it."""
        return self.copy_distance is not None and self.copy_distance < 1


_FIELDS = [one.name for one in fields(Row)]
_COLUMNS = frozenset(_FIELDS) - {"further"}

Labelled = tuple[Clip, Row]
