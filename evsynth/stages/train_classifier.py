"""Train the gate's classifier on the source's clips."""

from evsynth.models.parts import new_classifier
from evsynth.models.store import inherit
from evsynth.settings.schema import Settings
from evsynth.stages.training import TrainingStage
from evsynth.training.parts import fit
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "classifier")
    start, training = stage.start, settings.classifier
    if start and not training.steps:
        return stage.copy(start)
    classifier = new_classifier(
        start.classifier.spec if start else training.network, stage.sensor, stage.real.classes
    )
    if start:
        inherit(classifier, start.classifier, (classifier.classes, start.classes))
    curve = fit(classifier, [stage.real], training, settings.augmentation, stage.run)
    stage.save({"classifier": classifier}, curve)
