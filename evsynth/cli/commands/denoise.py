from pathlib import Path
from typing import Annotated, Literal

import typer

from evsynth.cli.options import Force, SensorOption, TimeUnitOption


def denoise(
    recording: Annotated[Path, typer.Argument(metavar="IN", help="A recording in any supported format.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The Parquet file to write.")],
    method: Annotated[
        Literal["trace", "paper"], typer.Option(help="`paper` is the published method, for comparison.")
    ] = "trace",
    mark: Annotated[
        bool, typer.Option("--mark", help="Keep every row, and add the columns `signal` and `score`.")
    ] = False,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    force: Force = False,
) -> None:
    """Drop a recording's sensor noise, and write the rest as a Parquet table t, x, y, p."""
    from evsynth.cleaning.recording import clean
    from evsynth.files import new_file
    from evsynth.formats.recordings import stream

    source = stream(recording, sensor=sensor, time_unit=time_unit)
    with new_file(output, force=force, inputs=[recording]) as path:
        events, signal = clean(source, path, method, mark=mark)
    typer.echo(f"{'Marked' if mark else 'Kept'} {signal:,} of {events:,} events as signal, in {output}.")
