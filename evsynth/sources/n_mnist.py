"""N-MNIST: handwritten digits on a screen, seen by an event camera that makes three saccades."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.formats.recordings import read
from evsynth.settings.schema import SourceSettings
from evsynth.shares import is_set_aside
from evsynth.sources.source import Source

DIGITS = tuple("0123456789")
LAYOUT = "Train/<digit>/<id>.bin and Test/<digit>/<id>.bin"


def _clips(folder: Path, settings: SourceSettings) -> Iterator[tuple[Clip, dict[str, Any]]]:
    files = _files(folder, settings)
    for (split, digit), paths in sorted(files.items(), key=lambda item: (item[0][0] == "test", item[0][1])):
        for position, path in enumerate(paths):
            clip = read(path, sensor=settings.sensor, time_unit=settings.time_unit)
            if not len(clip):
                raise UserError(f"{path} holds no events. Remove it, or get it again.")
            aside = split == "train" and is_set_aside(position, settings.validation_share)
            yield clip, {"label": DIGITS.index(digit), "split": "validation" if aside else split}


def _files(folder: Path, settings: SourceSettings) -> dict[tuple[str, str], list[Path]]:
    """The recordings of each split and digit, at any depth. Hidden files, such as macOS adds, are none."""
    files = defaultdict(list)
    for path in sorted(folder.glob("**/*.[bB][iI][nN]")):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        split, digit = path.parents[1].name.lower(), path.parent.name
        if split not in ("train", "test") or digit not in DIGITS:
            raise UserError(f"{path} is out of place. N-MNIST's files are {LAYOUT}.")
        files[split, digit].append(path)
    if missing := [digit for digit in DIGITS if ("train", digit) not in files]:
        raise UserError(
            f"{settings.data} has no training clips of {', '.join(missing)}. It must hold {LAYOUT}."
        )
    return files


N_MNIST = Source(
    name="n-mnist",
    title="N-MNIST",
    credit="Orchard et al. 2015",
    license="CC-BY-SA-4.0",
    url="https://data.mendeley.com/datasets/468j46mzdv",
    real=True,
    classes=DIGITS,
    sensor=Sensor(34, 34),
    preset={
        "dataset": {"seconds": 0.3},
        "autoencoder": {"network": {"step_us": 12_500, "frames": 8, "width": 48, "latent_size": 32}},
        "diffusion": {"network": {"window": 3}},
        "classifier": {"network": {"step_us": 25_000, "frames": 4}},
        "sampling": {"guidance": 1.0},
        "evaluate": {"network": {"step_us": 50_000, "frames": 6}},
    },
    clips=_clips,
)
