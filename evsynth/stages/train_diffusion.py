"""Train the reader and the denoiser. Saved with the codec, they are a whole generator."""

import numpy as np
from torch import nn

from evsynth.errors import UserError
from evsynth.models.codec import PoissonCodec
from evsynth.models.denoiser import Denoiser
from evsynth.models.inheriting import inherit
from evsynth.models.paper.autoencoder import SparseCodec
from evsynth.models.paper.unet import UNet
from evsynth.models.parts import AnyDenoiser, Codec, new_denoiser
from evsynth.models.reader import Reader
from evsynth.models.store import Model
from evsynth.settings.networks import ReaderSpec
from evsynth.settings.schema import Settings
from evsynth.simulation import captions
from evsynth.simulation.gestures import read_gestures
from evsynth.stages.training import TrainingStage
from evsynth.text.encoder import TextEncoder
from evsynth.text.examples import reader_examples
from evsynth.text.prompt_table import Prompt, by_class, read_prompt_table
from evsynth.text.words import UNRELATED
from evsynth.training.denoiser import denoiser_phase
from evsynth.training.loop import train
from evsynth.training.paper.unet import unet_phase
from evsynth.training.reader import reader_phase
from evsynth.traits import Meaning, Traits
from evsynth.workspace import Workspace

CAPTIONS_AN_EXAMPLE = 20


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "diffusion")
    autoencoder = Model(workspace.model("autoencoder"))
    if stage.start and not settings.diffusion.steps:
        if stage.start.hashes()["codec"] != autoencoder.hashes()["codec"]:
            raise UserError(
                "diffusion.start has another codec than autoencoder.start. Give both the same start."
            )
        return stage.copy(stage.start)

    traits = {} if stage.real.provenance["source"]["real"] else captions.TRAITS
    encoder, codec = TextEncoder(settings.text), autoencoder.codec
    prompts = read_prompt_table(workspace.curated)
    reader, examples = _reader(stage, encoder, traits), _examples(stage, encoder, prompts, traits)
    denoiser, training = _denoiser(stage, codec, reader), settings.diffusion
    if isinstance(denoiser, UNet) and isinstance(codec, SparseCodec):
        phase = unet_phase(denoiser, codec, stage.real, training, encoder, by_class(prompts, "train"))
    elif isinstance(denoiser, Denoiser) and isinstance(codec, PoissonCodec):
        phase = denoiser_phase(denoiser, codec, stage.real, training, settings.augmentation)
    networks = {"reader": reader, "denoiser": denoiser}
    phases = [reader_phase(reader, encoder, examples, training.reader_steps), phase]
    curve = train(nn.ModuleDict(networks), phases, stage.run)
    stage.save({"codec": codec, **networks}, curve, encoder.model)


def _examples(
    stage: TrainingStage, encoder: TextEncoder, prompts: list[Prompt], traits: Traits
) -> dict[str, Meaning]:
    count, rng = stage.settings.diffusion.reader_examples, np.random.default_rng(stage.run.seed)
    made = reader_examples(by_class(prompts, "train"), encoder, count, rng)
    # The simulator's captions bring their own near misses, which are better ones.
    kept = (prompt for prompt, name in made.items() if name or not traits or prompt in UNRELATED)
    examples = {prompt: Meaning(made[prompt]) for prompt in kept}
    if traits:
        gestures = read_gestures(stage.workspace.named(str(stage.settings.source.data)))
        examples |= captions.examples(gestures, stage.real.classes, CAPTIONS_AN_EXAMPLE * count, rng)
    for prompt in prompts:
        if prompt.status == "held_out":
            examples.pop(prompt.prompt, None)
    return examples


def _reader(stage: TrainingStage, encoder: TextEncoder, traits: Traits) -> Reader:
    start, classes = stage.start, stage.real.classes
    reader = Reader(ReaderSpec(text_size=encoder.size, layers=2 if traits else 0), classes, traits)
    if start and start.text_model == encoder.model and start.reader.spec == reader.spec:
        inherit(reader, start.reader, (classes, start.classes))
    return reader


def _denoiser(stage: TrainingStage, codec: Codec, reader: Reader) -> AnyDenoiser:
    start, spec = stage.start, stage.settings.diffusion.network
    if start:
        spec = start.denoiser.spec.model_copy(update=spec.model_dump(include={"window"}))
    denoiser = new_denoiser(spec, codec, reader)
    if start:
        inherit(denoiser, start.denoiser, (reader.classes, start.classes))
    return denoiser
