"""The dataset as it is shared, and the table of the workspace's models."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.console import say
from evsynth.files import new_file, new_folder
from evsynth.formats.dataset import Dataset, write_manifest
from evsynth.formats.ownership import write_ledger
from evsynth.models.config import read_config, weight_hashes
from evsynth.report.build import Build
from evsynth.report.publish import write_report
from evsynth.settings.schema import Settings
from evsynth.stages.configuration import as_built
from evsynth.stages.starts import PART
from evsynth.stages.strays import clear_strays
from evsynth.text.prompt_table import read_prompt_table
from evsynth.workspace import Workspace

# Where in the metrics each model's score stands.
SCORES = {
    "autoencoder": ("autoencoder", "f1"),
    "diffusion": ("before_gate", "accuracy"),
    "classifier": ("gate", "validation_accuracy"),
}


def run(workspace: Workspace, settings: Settings) -> None:
    clips, metrics = Dataset(workspace.synthesis), json.loads(workspace.metrics.read_bytes())
    build = Build(
        prompts=[prompt._asdict() for prompt in read_prompt_table(workspace.curated)],
        metrics=metrics,
        quality=json.loads(workspace.quality.read_bytes()),
        rejects=Dataset(workspace.synthesis / "rejects"),
        uncleaned=Dataset(workspace.synthesis / "uncleaned"),
    )
    with new_folder(workspace.dataset) as folder:
        # Copies, since the dataset is handed on, and a write to a link would reach the build's own files.
        for name in clips.hashes:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(clips.path(name), folder / name)
        shared = as_built(settings, clips).shareable()
        authored = {key: shared["dataset"].pop(key) for key in ("license", "description")}
        provenance = clips.provenance | {"kind": "built", "settings": shared} | authored
        write_manifest(folder, clips.rows, clips.classes, provenance)
        write_report(folder, build)
        write_ledger(folder)
        clear_strays(workspace)

    models = [
        {
            "name": name,
            "path": workspace.model(name).relative_to(workspace.root).as_posix(),
            "sha256": weight_hashes(workspace.model(name))[PART[name]],
            "settings": json.dumps(read_config(workspace.model(name)).provenance.get("settings")),
            "measure": f"{section}.{measure}",
            "score": metrics[section][measure],
        }
        for name, (section, measure) in SCORES.items()
    ]
    with new_file(workspace.model_table) as partial:
        pq.write_table(pa.Table.from_pylist(models), partial)
    say(f"{len(clips)} clips are in {workspace.dataset}. To look at them: evsynth browse data/dataset")
