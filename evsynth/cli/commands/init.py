import shlex
from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import Force, SensorOption, StreamOption, TimeUnitOption


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new workspace.")],
    source: Annotated[str, typer.Option(help="simulator, dvs-gesture, n-mnist or folder.")] = "simulator",
    data: Annotated[
        Path | None, typer.Option(help="The source's folder or archive, or a gesture file.")
    ] = None,
    recipe: Annotated[
        str, typer.Option(help="A preset of settings: default, large, paper, paper-small or smoke.")
    ] = "default",
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of params.yaml.")
    ] = None,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    stream: StreamOption = None,
    force: Force = False,
) -> None:
    """Write a workspace, in which `dvc repro` builds a dataset."""
    from evsynth.sections import merged
    from evsynth.workspace.init import create_workspace
    from evsynth.workspace.params import parse_assignment

    options = {
        "name": source,
        "data": data and str(data.expanduser().resolve()),
        "sensor": sensor,
        "time_unit": time_unit and time_unit.value,
        "stream": stream,
    }
    given = {key: value for key, value in options.items() if value}
    values = merged({"source": given}, *map(parse_assignment, assignments or []))
    for finding in create_workspace(folder, recipe, values, force=force):
        typer.echo(finding)
    typer.echo(f"The workspace is ready. To build its dataset: cd {shlex.quote(str(folder))} && dvc repro")
