"""Recordings that users bring: `read` one whole, `stream` one in chunks, `write_table` as Parquet.

A format is a module with `open_recording(path, sensor, time_unit) -> Recording`, imported on first use.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

from evsynth.console import say_once
from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.formats.recordings.columns import NANOSECONDS
from evsynth.formats.recordings.recording import Chunk, Recording, named
from evsynth.formats.recordings.table import write_table

__all__ = ["SUFFIXES", "Chunk", "Recording", "read", "stream", "write_table"]

SUFFIXES = {
    ".aedat": "aedat",
    ".aedat2": "aedat",
    ".aedat3": "aedat",
    ".aedat4": "aedat",
    ".bin": "nmnist",
    ".csv": "text",
    ".dat": "dat",
    ".h5": "hdf5",
    ".hdf5": "hdf5",
    ".npy": "arrays",
    ".npz": "arrays",
    ".raw": "evt",
    ".tsv": "text",
    ".txt": "text",
    ".parquet": "table",
}


def read(
    path: Path | str,
    *,
    sensor: Sensor | tuple[int, int] | str | None = None,
    time_unit: str | None = None,
    stream: str | int | None = None,
) -> Clip:
    """The events of one recording, in order of time.

    `sensor` (such as "346x260") and `time_unit` ("s", "ms", "us" or "ns") are for files that do not settle
    them, and `stream` picks one of several cameras, by its name or its place from 0.

    Times stay on the file's own clock, and the clip ends with its last event. Only a file whose first
    event lies before zero or more than a day after it, as in Unix time, is moved to start at that event.
    """
    return _open(path, sensor=sensor, time_unit=time_unit, stream=stream).clip()


def _open(
    path: Path | str,
    *,
    sensor: Sensor | tuple[int, int] | str | None = None,
    time_unit: str | None = None,
    stream: str | int | None = None,
) -> Recording:
    """Open a recording of any length. The arguments are `read`'s, but the sensor may stay unknown."""
    path = path if isinstance(path, Path) else Path(path)
    if sensor is not None:
        sensor = Sensor.parse(sensor if isinstance(sensor, str) else "x".join(map(str, sensor)))
    if time_unit is not None and time_unit not in NANOSECONDS:
        raise UserError(f"{time_unit!r} is no unit of time. Use one of {', '.join(NANOSECONDS)}.")
    try:
        recording: Recording = _format(path).open_recording(path, sensor, time_unit)
        if recording.streams or stream is not None:
            recording = _chosen(recording, stream)
    except (UserError, OSError) as error:
        raise named(path, error) from error
    if sensor is not None and recording.sensor != sensor:
        raise UserError(f"{path}: The file's sensor is {recording.sensor}, not {sensor}. Leave out --sensor.")
    return recording


stream = _open


def _chosen(recording: Recording, wanted: str | int | None) -> Recording:
    streams = recording.streams or {"its only one": lambda: recording}
    listed = ", ".join(f"{place} ({name})" for place, name in enumerate(streams))
    if wanted is None:
        say_once(
            f"{recording.path} has the cameras {listed}. The first is read. To choose, pass --stream "
            "(in Python, stream=; in a workspace, source.stream)."
        )
        return recording
    for place, (name, opened) in enumerate(streams.items()):
        if str(wanted).casefold() in (str(place), name.casefold()):
            return opened()
    raise UserError(f"The file has no camera {wanted!r}. Choose from {listed}.")


def _format(path: Path) -> ModuleType:
    name = SUFFIXES.get(path.suffix.lower())
    if name is None:
        path.stat()  # A missing file is reported as that.
        kind = "A folder" if path.is_dir() else "This kind of file"
        raise UserError(f"{kind} is no recording. Name a file that ends in {', '.join(SUFFIXES)}.")
    return _module(name)


@cache
def _module(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name}")
