from pathlib import Path
from typing import Annotated, Literal

import typer

from evsynth.cli.options import EventsOutput, Force, SensorOption, StreamOption, TimeUnitOption


def denoise(
    recording: Annotated[Path, typer.Argument(metavar="IN", help="A recording in any supported format.")],
    output: EventsOutput,
    method: Annotated[
        Literal["trace", "paper"], typer.Option(help="`paper` is the published method, for comparison.")
    ] = "trace",
    mark: Annotated[
        bool, typer.Option("--mark", help="Keep every row, and add the columns `signal` and `score`.")
    ] = False,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    stream: StreamOption = None,
    force: Force = False,
) -> None:
    """Drop a recording's sensor noise, and write the rest as a table t, x, y, p."""
    from evsynth.cleaning.recording import clean
    from evsynth.formats import recordings
    from evsynth.formats.outputs import output_file
    from evsynth.formats.recordings.writing import as_suffix_says

    source = recordings.stream(recording, sensor=sensor, time_unit=time_unit, stream=stream)
    with output_file(output, force=force, inputs=[recording]) as new, as_suffix_says(new) as path:
        events, signal = clean(source, path, method, mark=mark)
    typer.echo(f"{'Marked' if mark else 'Kept'} {signal:,} of {events:,} events as signal, in {output}.")
