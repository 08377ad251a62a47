"""Recordings that users bring: `read` one whole, `stream` one in chunks, `write_table` as Parquet.

A format is a module with `open_recording(path, sensor, time_unit) -> Recording`, imported on first use.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType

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
    path: Path | str, *, sensor: Sensor | tuple[int, int] | str | None = None, time_unit: str | None = None
) -> Clip:
    """The events of one recording, in order of time.

    `sensor` (such as "346x260") and `time_unit` ("s", "ms", "us" or "ns") are for files that do not settle
    them. Times stay on the file's own clock, and the clip ends with its last event. Only a file whose first
    event lies before zero or more than a day after it, as in Unix time, is moved to start at that event.
    """
    return stream(path, sensor=sensor, time_unit=time_unit).clip()


def stream(
    path: Path | str, *, sensor: Sensor | tuple[int, int] | str | None = None, time_unit: str | None = None
) -> Recording:
    """Open a recording of any length. The arguments are `read`'s, but the sensor may stay unknown."""
    path = path if isinstance(path, Path) else Path(path)
    if sensor is not None:
        sensor = Sensor.parse(sensor if isinstance(sensor, str) else "x".join(map(str, sensor)))
    if time_unit is not None and time_unit not in NANOSECONDS:
        raise UserError(f"{time_unit!r} is no unit of time. Use one of {', '.join(NANOSECONDS)}.")
    try:
        recording: Recording = _format(path).open_recording(path, sensor, time_unit)
    except (UserError, OSError) as error:
        raise named(path, error) from error
    if sensor is not None and recording.sensor != sensor:
        raise UserError(f"{path}: The file's sensor is {recording.sensor}, not {sensor}. Leave out --sensor.")
    return recording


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
