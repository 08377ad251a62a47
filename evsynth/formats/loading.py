"""A dataset as a sequence of (events, label), which torch's DataLoader and tonic's transforms take."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import EVENT, Clip
from evsynth.formats.dataset import Dataset

UNLABELLED = -1


class LabelledClips:
    """A map-style dataset with the attributes of tonic's. It needs neither torch nor tonic."""

    dtype = EVENT
    ordering = EVENT.names

    def __init__(
        self,
        folder: Path | str,
        split: str | Sequence[str] | None = None,
        *,
        transform: Callable | None = None,
        target_transform: Callable | None = None,
        transforms: Callable | None = None,
    ) -> None:
        """Open the named splits, or else every labelled clip.

        `transform` takes the events, `target_transform` the label, and then `transforms` takes both.
        """
        self._dataset = Dataset(Path(folder).expanduser().absolute())
        if split is None:
            self._rows = [row for row in self._dataset.rows if row.label is not None]
        else:
            names = [split] if isinstance(split, str) else list(split)
            known = sorted({row.split for row in self._dataset.rows})
            if missing := [name for name in names if name not in known]:
                raise UserError(f"{folder} has no split {missing[0]!r}. Choose from {known}.")
            self._rows = self._dataset.split(*names)
        self.classes = self._dataset.classes
        self.targets = [UNLABELLED if row.label is None else row.label for row in self._rows]
        self.sensor_size = (
            max((row.width for row in self._rows), default=0),
            max((row.height for row in self._rows), default=0),
            2,
        )
        self.transform = transform
        self.target_transform = target_transform
        self.transforms = transforms

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """Each item's row of the manifest, by the columns' names."""
        return [self._dataset.cells(row) for row in self._rows]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        events, target = self.clip(index).events, self.targets[index]
        if self.transform is not None:
            events = self.transform(events)
        if self.target_transform is not None:
            target = self.target_transform(target)
        if self.transforms is not None:
            events, target = self.transforms(events, target)
        return events, target

    def clip(self, index: int) -> Clip:
        """The clip itself, untransformed, which also knows its sensor and duration."""
        return self._dataset.clip(self._rows[index])


open_dataset = LabelledClips
