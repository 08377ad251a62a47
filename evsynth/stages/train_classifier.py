"""Train the gate's classifier on the source's clips."""

from evsynth.formats.dataset import Dataset
from evsynth.models.inheriting import inherit
from evsynth.models.parts import AnyClassifier, new_classifier
from evsynth.models.store import Model
from evsynth.settings.schema import ClassifierTraining, Settings
from evsynth.stages.training import TrainingStage
from evsynth.training.parts import fit
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "classifier")
    start, training = stage.start, settings.classifier
    if start and not training.steps:
        return stage.copy(start)
    classifier = untrained(stage.real, training, start)
    curve = fit(classifier, [stage.real], training, settings.augmentation, stage.run)
    stage.save({"classifier": classifier}, curve)


def untrained(real: Dataset, training: ClassifierTraining, start: Model | None) -> AnyClassifier:
    spec = start.classifier.spec if start else training.network
    classifier = new_classifier(spec, real.clip(real.rows[0]).sensor, real.classes)
    if start:
        inherit(classifier, start.classifier, (classifier.classes, start.classes))
    return classifier
