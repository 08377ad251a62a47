"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class TimeUnit(StrEnum):
    s = "s"
    ms = "ms"
    us = "us"
    ns = "ns"


DatasetArgument = Annotated[Path, typer.Argument(metavar="DIR", help="A dataset's folder.")]
Force = Annotated[bool, typer.Option("--force", help="Replace what evsynth wrote there before.")]
SensorOption = Annotated[
    str | None,
    typer.Option("--sensor", metavar="WxH", help="The sensor's size, for files that do not give it."),
]
TimeUnitOption = Annotated[
    TimeUnit | None, typer.Option("--time-unit", help="The unit of time, for files that do not settle it.")
]
StreamOption = Annotated[
    str | None,
    typer.Option("--stream", metavar="N|NAME", help="Which camera to read, of a file that has several."),
]
EventsOutput = Annotated[
    Path,
    typer.Option(
        "--output",
        "-o",
        metavar="OUT",
        help="The file to write: .parquet, .csv, .tsv, .txt, .h5, .npy, .npz or .aedat4.",
    ),
]
