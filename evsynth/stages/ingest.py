"""The source's clips as a dataset, in the format of the output."""

from typing import Any

from evsynth.console import say
from evsynth.files import new_folder
from evsynth.formats.dataset import SPLITS, Dataset, write_dataset
from evsynth.lineage import FURTHER, PRETRAIN
from evsynth.sources.catalogue import find_source
from evsynth.sources.ingesting import ingested, require_every_class
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import data_paths, motions, working_sensor
from evsynth.workspace.settings import Settings


def run(workspace: Workspace, settings: Settings) -> None:
    source, classes = find_source(settings.source.name), settings.source.classes
    paths, size = data_paths(workspace, settings.source), working_sensor(settings.source)
    provenance: dict[str, Any] = {
        "kind": "ingested",
        "source": source.provenance(),
        "motions": motions(workspace, settings),
    }
    provenance |= {FURTHER: [PRETRAIN]} if settings.source.pretrain else {}
    with new_folder(workspace.real) as folder:
        write_dataset(
            folder, ingested(source, paths, settings.source, size, workspace.scratch), classes, provenance
        )
        real = Dataset(folder)
        require_every_class(real, settings.source)
    counts = {name: len(real.split(name)) for name in SPLITS}
    say("Clips: " + ", ".join(f"{count} {name}" for name, count in counts.items() if count))
