"""Train the reader and the denoiser. Saved with the codec, they are a whole generator."""

from evsynth.errors import UserError
from evsynth.models.denoiser import Denoiser
from evsynth.models.reader import Reader
from evsynth.models.store import Model, inherit
from evsynth.settings.networks import ReaderSpec
from evsynth.settings.schema import Settings
from evsynth.stages.training import TrainingStage
from evsynth.text.encoder import TextEncoder
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.diffusion import train_diffusion
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "diffusion")
    start, training, classes = stage.start, settings.diffusion, stage.real.classes
    autoencoder = Model(workspace.model("autoencoder"))
    if start and not training.steps:
        if start.hashes()["codec"] != autoencoder.hashes()["codec"]:
            raise UserError(
                "diffusion.start has another codec than autoencoder.start. Give both the same start."
            )
        return stage.copy(start)

    codec, encoder = autoencoder.codec, TextEncoder(settings.text)
    reader = Reader(ReaderSpec(text_size=encoder.size), classes)
    spec = start.denoiser.spec if start else training.network
    denoiser = Denoiser(spec, codec.spec.latent_size, encoder.size, len(classes))
    if start:
        inherit(denoiser, start.denoiser)
    prompts = by_class(read_prompt_table(workspace.curated), "train")
    curve = train_diffusion(
        reader, denoiser, codec, encoder, stage.real, prompts, training, settings.augmentation, stage.run
    )
    stage.save({"codec": codec, "reader": reader, "denoiser": denoiser}, curve, encoder.model)
