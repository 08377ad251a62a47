"""What the three training stages share: their start, their checkpoint and their outputs."""

import csv
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import torch

from evsynth.events.clip import Sensor
from evsynth.files import new_file, new_folder
from evsynth.formats.dataset import Dataset
from evsynth.lineage import further_sources
from evsynth.models.store import Model, save_model
from evsynth.settings.networks import TextModel
from evsynth.settings.schema import Settings
from evsynth.stages.digests import resumable
from evsynth.stages.starts import start_folder, start_provenances
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.loop import Run
from evsynth.workspace import Workspace


class TrainingStage:
    def __init__(self, workspace: Workspace, settings: Settings, name: str) -> None:
        self.workspace, self.settings, self.name = workspace, settings, name
        self.real = Dataset(workspace.real)
        self.sensor = Sensor(self.real.rows[0]["width"], self.real.rows[0]["height"])
        folder = start_folder(workspace, settings.starts()[name])
        self.start = Model(folder) if folder else None
        checkpoint = resumable(workspace, settings, f"train-{name}") / "checkpoint.safetensors"
        self.run = Run(settings.seed, checkpoint, settings.compute.checkpoint_seconds)
        torch.manual_seed(settings.seed)

    def save(
        self, networks: dict[str, Any], curve: Sequence[CurvePoint], text_model: TextModel | None = None
    ) -> None:
        shared = self.settings.shareable()
        # A generator holds the codec too.
        names = ["autoencoder", self.name] if "codec" in networks else [self.name]
        starts = start_provenances(self.workspace, self.settings, names)
        provenance = {
            "evsynth": version("evsynth"),
            "source": self.real.provenance["source"],
            "motions": self.real.provenance.get("motions", {}),
            "settings": {key: shared[key] for key in ("seed", "augmentation", self.name)},
            "start": self.start.hashes() if self.start else None,
        } | further_sources([self.real.provenance], starts)
        with new_folder(self.workspace.model(self.name)) as folder:
            save_model(folder, networks, self.sensor, self.real.classes, provenance, text_model)
        self._finish(curve)

    def copy(self, start: Model) -> None:
        """What zero steps make of a start."""
        with new_folder(self.workspace.model(self.name)) as folder:
            start.copy_to(folder)
        self._finish([])

    def _finish(self, curve: Sequence[CurvePoint]) -> None:
        with (
            new_file(self.workspace.curve(self.name)) as partial,
            partial.open("w", newline="") as file,
        ):
            csv.writer(file, lineterminator="\n").writerows([CurvePoint._fields, *curve])
        shutil.rmtree(self.run.checkpoint.parent)
