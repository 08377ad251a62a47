"""The source's recordings as a dataset, in the format of the output."""

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import new_folder
from evsynth.formats.archives import unpacked
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.settings.schema import Settings
from evsynth.sources import find_source
from evsynth.stages.configuration import source_data
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    source, data = find_source(settings.source.name), source_data(workspace, settings.source)
    provenance = {"kind": "ingested", "source": source.provenance()}
    with unpacked(data, workspace.scratch) as recordings, new_folder(workspace.real, force=True) as folder:
        try:
            write_dataset(folder, source.clips(recordings, settings.source), source.classes, provenance)
        except UserError as error:
            # The user knows the archive, not the folder that it was unpacked into.
            raise UserError(str(error).replace(str(recordings), str(data))) from error
    real = Dataset(workspace.real)
    say("Clips: " + ", ".join(f"{len(real.split(name))} {name}" for name in ("train", "validation", "test")))
