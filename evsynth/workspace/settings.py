"""All the sections of `params.yaml`."""

from typing import Any

from pydantic import Field

from evsynth.latent.settings import AnyClassifierSpec, AutoencoderTraining, DiffusionTraining, Sampling
from evsynth.quality.settings import ClassifierFit, ClassifierSpec, GateSettings
from evsynth.sections import MAX_CLIPS, MAX_SEED, Section
from evsynth.sources.settings import SourceSettings
from evsynth.synthesis.settings import Cleaning, Compute, DatasetSettings
from evsynth.text.settings import Curation, TextModel
from evsynth.training.settings import SCRATCH, SHIPPED_START, Augmentation, Training


class ClassifierSettings(ClassifierFit):
    network: AnyClassifierSpec = ClassifierSpec()


class ClassifierTraining(ClassifierSettings, Training):
    pass


class Evaluation(ClassifierSettings):
    steps: int = Field(default=1200, ge=1, le=100_000_000)
    """Steps for each of two classifiers: one learns from the dataset, one from the source."""
    clips_per_class: int = Field(default=48, ge=1, le=10_000)
    """Ungated clips that are generated from the set-aside wordings."""
    measured_clips: int = Field(default=100, ge=1, le=MAX_CLIPS)
    """The dataset's usefulness and realism are measured on so many of each class's first clips."""


class Settings(Section):
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """Seeds training and generation."""
    source: SourceSettings = SourceSettings()
    dataset: DatasetSettings = DatasetSettings()
    text: TextModel = TextModel()
    curate: Curation = Curation()
    augmentation: Augmentation = Augmentation()
    autoencoder: AutoencoderTraining = AutoencoderTraining()
    diffusion: DiffusionTraining = DiffusionTraining()
    classifier: ClassifierTraining = ClassifierTraining()
    sampling: Sampling = Sampling()
    cleaning: Cleaning = Cleaning()
    gate: GateSettings = GateSettings()
    evaluate: Evaluation = Evaluation()
    compute: Compute = Compute()
    """Nothing here makes a stage stale."""

    def trainings(self) -> dict[str, AutoencoderTraining | DiffusionTraining | ClassifierTraining]:
        return {"autoencoder": self.autoencoder, "diffusion": self.diffusion, "classifier": self.classifier}

    def shareable(self) -> dict[str, Any]:
        """The settings without those that can hold a path or an address."""
        values = self.model_dump(exclude={"compute": True, "text": True, "source": True})
        for name, training in self.trainings().items():
            if training.start not in (SCRATCH, SHIPPED_START):
                values[name]["start"] = "another model"
        return values
