"""Check the workspace, and write a file a stage that changes when that stage's code or outside data does.

DVC can depend only on paths in the workspace, and the package and the recordings lie elsewhere.
"""

import json
import shutil

from evsynth.files import PARTIAL, new_folder
from evsynth.settings.schema import Settings
from evsynth.stages.configuration import check, data_paths, load_prompts
from evsynth.stages.digests import code_digest, data_digest
from evsynth.stages.graph import read_stages, stage_file
from evsynth.stages.scaffold import follow_git
from evsynth.stages.starts import start_folder
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    check(workspace, settings)
    load_prompts(workspace, settings)
    follow_git(workspace)
    # A killed stage cannot remove what it was writing.
    for parent in (workspace.data / "models", workspace.data / "curves", workspace.data, workspace.scratch):
        for litter in parent.glob(f"{PARTIAL}*"):
            shutil.rmtree(litter)
    outside = {"ingest": data_paths(workspace, settings.source)} | {
        f"train-{name}": [folder]
        for name, training in settings.starts().items()
        if (folder := start_folder(workspace, training))
    }
    with new_folder(workspace.fingerprints, force=True) as folder:
        for stage in read_stages(workspace):
            if stage != "fingerprint" and stage_file(stage).exists():
                data = data_digest(workspace, outside[stage]) if stage in outside else None
                inputs = {"code": code_digest(stage_file(stage)), "data": data}
                if stage == "ingest":
                    # The simulator makes more clips when something trains.
                    inputs["clips"] = str(settings.source.clips_per_class)
                (folder / stage).write_text(json.dumps(inputs))
