"""The source's recordings as a dataset, in the format of the output."""

from collections.abc import Iterator
from contextlib import nullcontext

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.events.scaling import scale
from evsynth.files import new_folder
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.lineage import FURTHER, PRETRAIN
from evsynth.settings.schema import Settings, SourceSettings
from evsynth.sources import find_source
from evsynth.sources.folder import unlabelled
from evsynth.sources.source import Labelled
from evsynth.sources.tree import opened
from evsynth.stages.configuration import data_paths, motions, working_sensor
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    source, classes = find_source(settings.source.name), settings.source.classes
    size = working_sensor(settings.source)
    clips = (
        (scale(clip, size), row | {"label": classes.index(row["class_name"]) if row["class_name"] else None})
        for clip, row in _clips(workspace, settings.source, size)
    )
    with new_folder(workspace.real) as folder:
        provenance = {
            "kind": "ingested",
            "source": source.provenance(),
            "motions": motions(workspace, settings),
        } | ({FURTHER: [PRETRAIN]} if settings.source.pretrain else {})
        write_dataset(folder, clips, classes, provenance)
        real = Dataset(folder)
        trained = {row["class_name"] for row in real.split("train")}
        if missing := [name for name in classes if name not in trained]:
            raise UserError(
                f"{settings.source.data} has no training clips of class {', '.join(map(repr, missing))}. "
                "Add some, or take it out of source.classes."
            )
    counts = {name: len(real.split(name)) for name in ("train", "validation", "test", "pretrain")}
    say("Clips: " + ", ".join(f"{count} {name}" for name, count in counts.items() if count))


def _clips(workspace: Workspace, settings: SourceSettings, size: Sensor) -> Iterator[Labelled]:
    data, *pretrain = data_paths(workspace, settings)
    source = find_source(settings.name)
    with opened(data, workspace.scratch) if source.real else nullcontext([data]) as paths:
        yield from source.clips(paths, settings, size)
    for path in pretrain:
        with opened(path, workspace.scratch) as folders:
            yield from unlabelled(folders, settings, size)
