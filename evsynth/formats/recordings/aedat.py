"""AEDAT files, whose first line and not their suffix tells the version."""

import re
from importlib import import_module
from pathlib import Path

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.formats.recordings.recording import Recording

HEADER_LINE = re.compile(rb"#[^\x00-\x08\x0e-\x1f]*")

_VERSIONS = {b"#!AER-DAT2.0": "aedat2", b"#!AER-DAT3.1": "aedat3", b"#!AER-DAT4.0": "aedat4"}
_CAMERAS = {
    "dvs128": Sensor(128, 128),
    "tmpdiff128": Sensor(128, 128),
    "davis128": Sensor(128, 128),
    "davis208": Sensor(208, 192),
    "davis240": Sensor(240, 180),
    "davis346": Sensor(346, 260),
    "davis640": Sensor(640, 480),
}


def open_recording(path: Path, sensor: Sensor | None, time_unit: str | None) -> Recording:
    with path.open("rb") as file:
        version = file.read(12)
    if version not in _VERSIONS:
        raise UserError(f"The file starts with {version!r}, and only AEDAT 2.0, 3.1 and 4.0 can be read.")
    recording: Recording = import_module(f"{__package__}.{_VERSIONS[version]}").open_recording(path, sensor)
    return recording


def sensor_of(camera: str) -> Sensor | None:
    """The size of a camera that a header names, as in `Davis346red` or `DAVIS240C`."""
    return next((sensor for name, sensor in _CAMERAS.items() if name in camera.lower()), None)
