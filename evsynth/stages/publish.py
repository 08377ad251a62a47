"""The dataset as it is shared, and the table of the workspace's models."""

import json

from evsynth.console import say
from evsynth.files import new_folder
from evsynth.formats.dataset import Dataset, copy_dataset
from evsynth.formats.ownership import write_ledger
from evsynth.report.build import Build
from evsynth.report.publish import write_report
from evsynth.text.prompt_table import read_prompt_table
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import as_built
from evsynth.workspace.model_table import write_model_table
from evsynth.workspace.settings import Settings
from evsynth.workspace.strays import clear_strays


def run(workspace: Workspace, settings: Settings) -> None:
    clips, metrics = Dataset(workspace.synthesis), json.loads(workspace.metrics.read_bytes())
    build = Build(
        prompts=[prompt._asdict() for prompt in read_prompt_table(workspace.curated)],
        metrics=metrics,
        quality=json.loads(workspace.quality.read_bytes()),
        rejects=Dataset(workspace.synthesis / "rejects"),
        uncleaned=Dataset(workspace.synthesis / "uncleaned"),
    )
    shared = as_built(settings, clips).shareable()
    authored = {key: shared["dataset"].pop(key) for key in ("license", "description")}
    with new_folder(workspace.dataset) as folder:
        copy_dataset(clips, folder, clips.provenance | {"kind": "built", "settings": shared} | authored)
        write_report(folder, build)
        write_ledger(folder)
        clear_strays(workspace)
    write_model_table(workspace, metrics)
    say(f"{len(clips)} clips are in {workspace.dataset}. To look at them: evsynth browse data/dataset")
