"""Train the gate's classifier on the source's clips."""

from evsynth.workspace import Workspace
from evsynth.workspace.settings import Settings
from evsynth.workspace.training import TrainingStage, trained_classifier

USES_GPU = True


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "classifier")
    classifier, curve = trained_classifier(
        [stage.real], settings.classifier, settings.augmentation, stage.run, stage.start
    )
    stage.save({"classifier": classifier}, curve)
