from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import Force, SensorOption, TimeUnitOption


def convert(
    recording: Annotated[Path, typer.Argument(metavar="IN", help="A recording in any supported format.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The Parquet file to write.")],
    like: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Scale the events to this dataset's sensor.")
    ] = None,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    force: Force = False,
) -> None:
    """Convert one recording to a Parquet table t, x, y, p."""
    from evsynth.files import new_file
    from evsynth.formats.dataset import MANIFEST
    from evsynth.formats.recordings import stream
    from evsynth.formats.recordings.convert import convert, working_sensor

    source = stream(recording, sensor=sensor, time_unit=time_unit)
    onto = working_sensor(like) if like else None
    with new_file(output, force=force, inputs=[recording, *([like / MANIFEST] if like else [])]) as path:
        count = convert(source, path, onto)
    typer.echo(f"Wrote {count:,} events to {output} (sensor: {onto or source.sensor or 'not given'}).")
