"""How a loss fell, as DVC plots it."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from evsynth.files import new_file


class CurvePoint(NamedTuple):
    step: int
    phase: str
    loss: float
    validation_loss: float | None


def write_curve(path: Path, curve: Sequence[CurvePoint]) -> None:
    with new_file(path) as partial, partial.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([CurvePoint._fields, *curve])
