"""A source's clips, as a workspace stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.events.scaling import scale
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Labelled
from evsynth.sources.folder import unlabelled
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Source
from evsynth.sources.unpacking import opened


def ingested(
    source: Source, paths: Sequence[Path], settings: SourceSettings, size: Sensor, scratch: Path
) -> Iterator[Labelled]:
    """Scaled and labelled. The first path is the source's, and any other has unlabelled recordings."""
    with source.open(paths[0], scratch) as found:
        for clip, row in source.clips(found, settings, size):
            label = settings.classes.index(row.class_name) if row.class_name else None
            yield scale(clip, size), replace(row, label=label)
    for path in paths[1:]:
        with opened(path, scratch) as folders:
            yield from unlabelled(folders, settings, size)


def require_every_class(clips: Dataset, settings: SourceSettings) -> None:
    trained = {row.class_name for row in clips.split("train")}
    if missing := [name for name in settings.classes if name not in trained]:
        raise UserError(
            f"{settings.data} has no training clips of class {', '.join(map(repr, missing))}. "
            "Add some, or take it out of source.classes."
        )
