from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import EventsOutput, Force, SensorOption, StreamOption, TimeUnitOption


def convert(
    recording: Annotated[Path, typer.Argument(metavar="IN", help="A recording in any supported format.")],
    output: EventsOutput,
    like: Annotated[
        Path | None, typer.Option(metavar="DATASET", help="Scale the events to this dataset's sensor.")
    ] = None,
    sensor: SensorOption = None,
    time_unit: TimeUnitOption = None,
    stream: StreamOption = None,
    force: Force = False,
) -> None:
    """Convert one recording to a table t, x, y, p."""
    from evsynth.formats import recordings
    from evsynth.formats.dataset import MANIFEST
    from evsynth.formats.outputs import output_file
    from evsynth.formats.recordings.convert import convert, shared_sensor
    from evsynth.formats.recordings.writing import as_suffix_says

    source = recordings.stream(recording, sensor=sensor, time_unit=time_unit, stream=stream)
    onto = shared_sensor(like) if like else None
    with (
        output_file(output, force=force, inputs=[recording, *([like / MANIFEST] if like else [])]) as new,
        as_suffix_says(new) as path,
    ):
        count = convert(source, path, onto)
    typer.echo(f"Wrote {count:,} events to {output} (sensor: {onto or source.sensor or 'not given'}).")
