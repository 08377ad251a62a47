"""The table of a workspace's models, with their hashes, settings and scores."""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evsynth.files import new_file
from evsynth.latent.config import read_config, weight_hashes
from evsynth.workspace import Workspace
from evsynth.workspace.paths import MODELS

# Where in the metrics each model's score stands.
SCORES = {
    "autoencoder": ("autoencoder", "f1"),
    "diffusion": ("before_gate", "accuracy"),
    "classifier": ("gate", "validation_accuracy"),
}


def write_model_table(workspace: Workspace, metrics: Mapping[str, Any]) -> None:
    models = [
        {
            "name": name,
            "path": workspace.model(name).relative_to(workspace.root).as_posix(),
            "sha256": weight_hashes(workspace.model(name))[MODELS[name]],
            "settings": json.dumps(read_config(workspace.model(name)).provenance.get("settings")),
            "measure": f"{section}.{measure}",
            "score": metrics[section][measure],
        }
        for name, (section, measure) in SCORES.items()
    ]
    with new_file(workspace.model_table) as partial:
        pq.write_table(pa.Table.from_pylist(models), partial)
