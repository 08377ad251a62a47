"""A file for each stage that changes with that stage's revision or outside data.

DVC can depend only on paths in the workspace, and the package and the recordings lie elsewhere.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from evsynth.events.clip import Sensor
from evsynth.files import new_folder
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import data_paths, working_sensor
from evsynth.workspace.scratch import data_digest
from evsynth.workspace.settings import Settings
from evsynth.workspace.starts import start_config, start_folder

REVISIONS = Path(__file__).with_name("revisions.json")
"""A stage's `revision` changes when what it computes does. `tools/revise.py` keeps the file."""
READING = "reading"
"""The part of `ingest` that reads the user's own recordings, which has a revision of its own."""


def write_fingerprints(workspace: Workspace, settings: Settings) -> None:
    revisions = {name: entry["revision"] for name, entry in json.loads(REVISIONS.read_bytes()).items()}
    outside = dict(_starts(workspace, settings), ingest=_source(workspace, settings, revisions.pop(READING)))
    with new_folder(workspace.fingerprints) as folder:
        for stage, revision in revisions.items():
            (folder / stage).write_text(json.dumps({"code": revision, "data": None} | outside.get(stage, {})))


def _source(workspace: Workspace, settings: Settings, reading: str) -> dict[str, object]:
    source = settings.source
    # The simulator makes more clips when something trains.
    inputs: dict[str, object] = {
        "data": data_digest(workspace, data_paths(workspace, source)),
        "clips": str(source.clips_per_class),
    }
    if source.name == "folder" or source.pretrain:
        inputs |= {READING: reading, "stream": source.stream}
    return inputs


def _starts(workspace: Workspace, settings: Settings) -> Iterator[tuple[str, dict[str, object]]]:
    for name, training in settings.trainings().items():
        if (folder := start_folder(workspace, training)) and (
            config := start_config(workspace, name, training)
        ):
            inputs: dict[str, object] = {"data": data_digest(workspace, [folder])}
            if name != "autoencoder" and Sensor(*config.sensor) != working_sensor(settings.source):
                inputs["stretched from"] = config.sensor
            yield f"train-{name}", inputs
