"""What the three training stages share: their start, their checkpoint and their outputs."""

import shutil
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import torch

from evsynth.files import new_folder
from evsynth.formats.dataset import Dataset
from evsynth.latent.inheriting import inherit
from evsynth.latent.model import Model, save_model
from evsynth.latent.parts import CLASSIFIERS, AnyClassifier, new_classifier
from evsynth.lineage import further_sources
from evsynth.text.settings import TextModel
from evsynth.training.curves import CurvePoint, write_curve
from evsynth.training.loop import Run
from evsynth.training.settings import Augmentation, Training
from evsynth.workspace import Workspace
from evsynth.workspace.scratch import resumable
from evsynth.workspace.settings import ClassifierSettings, Settings
from evsynth.workspace.starts import start_folder, start_provenances


class TrainingStage:
    def __init__(self, workspace: Workspace, settings: Settings, name: str) -> None:
        self.workspace, self.settings, self.name = workspace, settings, name
        self.real = Dataset(workspace.real)
        self.start = start_model(workspace, settings.trainings()[name])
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
            save_model(folder, networks, self.real.sensor, self.real.classes, provenance, text_model)
        write_curve(self.workspace.curve(self.name), curve)
        shutil.rmtree(self.run.checkpoint.parent)


def start_model(workspace: Workspace, training: Training) -> Model | None:
    folder = start_folder(workspace, training)
    return Model(folder) if folder else None


def trained_classifier(
    datasets: Sequence[Dataset],
    settings: ClassifierSettings,
    augmentation: Augmentation,
    run: Run,
    start: Model | None = None,
) -> tuple[AnyClassifier, list[CurvePoint]]:
    """A new classifier for the first dataset's classes, and its curve."""
    torch.manual_seed(run.seed)
    classifier = new_classifier(settings.network, datasets[0].sensor, datasets[0].classes)
    if start:
        inherit(classifier, start.classifier, (classifier.classes, start.classes))
    curve = CLASSIFIERS[settings.network.name].train(classifier, datasets, settings, augmentation, run)
    return classifier, curve
