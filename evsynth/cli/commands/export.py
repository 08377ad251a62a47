from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import DatasetArgument, Force
from evsynth.errors import UserError


class Form(StrEnum):
    tonic = "tonic"
    spikingjelly = "spikingjelly"
    aedat4 = "aedat4"
    hdf5 = "hdf5"
    csv = "csv"
    mp4 = "mp4"
    gif = "gif"


def export(
    folder: DatasetArgument,
    to: Annotated[Form, typer.Option("--to", help="The form to write.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The folder to write.")],
    with_real: Annotated[
        bool, typer.Option("--with-real", help="Add the labelled clips of the workspace's source.")
    ] = False,
    force: Force = False,
) -> None:
    """Write a dataset in a form that another tool reads."""
    from evsynth.formats import exports
    from evsynth.formats.dataset import MANIFEST, Dataset
    from evsynth.formats.outputs import output_folder
    from evsynth.workspace import Workspace
    from evsynth.workspace.guarded import require_apart

    dataset, source = Dataset(folder), None
    if with_real:
        workspace = Workspace.find(folder.resolve()) or Workspace.find(Path.cwd())
        if workspace is None or not (workspace.real / MANIFEST).is_file():
            raise UserError("--with-real needs a workspace's data/real. Run it in one, after `dvc repro`.")
        source = Dataset(workspace.real)
        if source.folder.samefile(folder):
            raise UserError(f"{folder} is the workspace's source already. Leave out --with-real.")
    require_apart(output, folder, reads=True)
    with output_folder(output, force=force) as new:
        notes = exports.export(dataset, to, new.folder, source)
    if source is not None:
        notes.append(f"{output} holds the source's own clips: share it only as their terms allow.")
    typer.echo("\n".join(notes))
