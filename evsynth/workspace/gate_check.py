"""Measuring the gate's classifier, and stopping a build on classes that it cannot tell apart."""

from collections.abc import Sequence
from pathlib import Path

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.latent.model import Model
from evsynth.quality.classifier import Recogniser
from evsynth.quality.separation import Pair, Scored, cross_validated, inseparable, scored, summary
from evsynth.training.loop import Run
from evsynth.workspace import Workspace
from evsynth.workspace.scratch import data_digest, remembered
from evsynth.workspace.settings import Settings
from evsynth.workspace.training import start_model, trained_classifier

LISTED = 20


class GateCheck:
    """How the gate's classifier does on clips that it has not learned."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        real, folder = Dataset(workspace.real), workspace.model("classifier")
        inputs = data_digest(workspace, [workspace.fingerprints / "synthesize", workspace.real, folder])
        self.accuracy = remembered(
            workspace.scratch / "gate",
            [inputs, settings.gate.check_class],
            lambda scratch: summary(_scores(workspace, settings, real, scratch), real.classes),
        )
        doubtful = [Pair(*pair) for pair in self.accuracy.pop("doubtful")]
        self.doubtful = doubtful if settings.gate.check_class else []

    def require_separable(self, candidates: Sequence[Row] = ()) -> None:
        if pairs := list(inseparable(self.doubtful, candidates)):
            more = [f"and {len(pairs) - LISTED} more pairs"] if len(pairs) > LISTED else []
            listed = "".join(f"  {line}\n" for line in pairs[:LISTED] + more)
            raise UserError(
                f"The gate's classifier cannot tell these classes apart, so their labels could be wrong:\n"
                f"{listed}Add recordings of them, check their labels, merge them, or raise classifier.steps."
            )


def _scores(workspace: Workspace, settings: Settings, real: Dataset, scratch: Path) -> list[Scored]:
    gate, training = Model(workspace.model("classifier")).classifier, settings.classifier
    if not training.steps:
        # A start that was copied may have learned these very training clips.
        known = scored(gate, real, real.split("train", "validation"), False)
        return [*scored(gate, real, real.split("test"), True), *known]
    if not settings.gate.check_class:
        return list(scored(gate, real, real.split("validation"), True))

    def trained(clips: Dataset, fold: int) -> Recogniser:
        say(
            f"The validation clips are too few to measure the gate, so it is cross-validated: fold {fold + 1}"
        )
        run = Run(settings.seed, scratch / f"{fold}.safetensors", settings.compute.checkpoint_seconds)
        return trained_classifier(
            [clips], training, settings.augmentation, run, start_model(workspace, training)
        )[0]

    return cross_validated(gate, real, trained)
