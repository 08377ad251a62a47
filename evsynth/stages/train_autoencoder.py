"""Train the codec, which turns events into latents and back."""

from evsynth.models.inheriting import inherit
from evsynth.models.parts import new_codec
from evsynth.settings.schema import Settings
from evsynth.stages.training import TrainingStage
from evsynth.training.parts import fit
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "autoencoder")
    start, training = stage.start, settings.autoencoder
    if start and not training.steps:
        return stage.copy(start)
    codec = new_codec(start.codec.spec if start else training.network, stage.sensor)
    if start:
        inherit(codec, start.codec)
    curve = fit(codec, stage.real, training, settings.augmentation, stage.run)
    stage.save({"codec": codec}, curve)
