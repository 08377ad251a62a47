from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import DatasetArgument


def browse(
    folder: DatasetArgument,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port to serve on; 0 takes a free one.")
    ] = 0,
) -> None:
    """Watch a dataset's clips in a web browser."""
    from evsynth.formats.dataset import MANIFEST, Dataset
    from evsynth.report.server import Browser
    from evsynth.workspace import Workspace

    dataset, source = Dataset(folder), None
    workspace = Workspace.find(Path.cwd())
    if (
        workspace
        and workspace.dataset.resolve() == folder.resolve()
        and (workspace.real / MANIFEST).is_file()
    ):
        source = Dataset(workspace.real)
    with Browser(dataset, port, source) as server, suppress(KeyboardInterrupt):
        typer.echo(f"Open {server.url} to see {len(dataset):,} clips. Ctrl+C stops the server.")
        server.serve_forever()
