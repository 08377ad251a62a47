"""Train the codec, which turns events into latents and back."""

from evsynth.latent.inheriting import inherit
from evsynth.latent.parts import CODECS, new_codec
from evsynth.workspace import Workspace
from evsynth.workspace.settings import Settings
from evsynth.workspace.training import TrainingStage

USES_GPU = True


def run(workspace: Workspace, settings: Settings) -> None:
    stage, training = TrainingStage(workspace, settings, "autoencoder"), settings.autoencoder
    codec = new_codec(training.network, stage.real.sensor)
    if stage.start:
        inherit(codec, stage.start.codec)
    curve = CODECS[training.network.name].train(codec, stage.real, training, settings.augmentation, stage.run)
    stage.save({"codec": codec}, curve)
