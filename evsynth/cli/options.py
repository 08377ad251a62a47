"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class TimeUnit(StrEnum):
    s = "s"
    ms = "ms"
    us = "us"
    ns = "ns"


Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]
SensorOption = Annotated[
    str | None,
    typer.Option("--sensor", metavar="WxH", help="The sensor's size, for files that do not give it."),
]
TimeUnitOption = Annotated[
    TimeUnit | None, typer.Option("--time-unit", help="The unit of time, for files that do not settle it.")
]
