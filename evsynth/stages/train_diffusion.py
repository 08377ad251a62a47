"""Train the reader and the denoiser. Saved with the codec, they are a whole generator."""

import numpy as np
from torch import nn

from evsynth.errors import UserError
from evsynth.models.codec import PoissonCodec
from evsynth.models.reader import Reader
from evsynth.models.store import Model, inherit, new_denoiser
from evsynth.settings.networks import ReaderSpec
from evsynth.settings.schema import Settings
from evsynth.simulation import captions
from evsynth.simulation.gestures import read_gestures
from evsynth.stages.training import TrainingStage
from evsynth.text.encoder import TextEncoder
from evsynth.text.examples import reader_examples
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.text.words import UNRELATED
from evsynth.training.denoiser import denoiser_phase
from evsynth.training.loop import train
from evsynth.training.phase import Phase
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
    phases = {"reader": _reader(stage, encoder, traits), "denoiser": _denoiser(stage, codec, traits)}
    networks = {name: phase.trainable for name, phase in phases.items()}
    curve = train(nn.ModuleDict(networks), list(phases.values()), stage.run)
    stage.save({"codec": codec, **networks}, curve, encoder.model)


def _reader(stage: TrainingStage, encoder: TextEncoder, traits: Traits) -> Phase:
    training, classes, rng = (
        stage.settings.diffusion,
        stage.real.classes,
        np.random.default_rng(stage.run.seed),
    )
    table = read_prompt_table(stage.workspace.curated)
    made = reader_examples(by_class(table, "train"), encoder, training.reader_examples, rng)
    # The simulator's captions bring their own near misses, which are better ones.
    kept = (prompt for prompt, name in made.items() if name or not traits or prompt in UNRELATED)
    examples = {prompt: Meaning(made[prompt]) for prompt in kept}
    if traits:
        gestures = read_gestures(stage.workspace.named(str(stage.settings.source.data)))
        examples |= captions.examples(gestures, classes, CAPTIONS_AN_EXAMPLE * training.reader_examples, rng)
    for prompt in table:
        if prompt.status == "held_out":
            examples.pop(prompt.prompt, None)
    reader = Reader(ReaderSpec(text_size=encoder.size, layers=2 if traits else 0), classes, traits)
    if stage.start and stage.start.text_model == encoder.model and stage.start.reader.spec == reader.spec:
        inherit(reader, stage.start.reader, (classes, stage.start.classes))
    return reader_phase(reader, encoder, examples, training.reader_steps)


def _denoiser(stage: TrainingStage, codec: PoissonCodec, traits: Traits) -> Phase:
    start, training, classes = stage.start, stage.settings.diffusion, stage.real.classes
    spec = training.network
    if start:
        spec = start.denoiser.spec.model_copy(update={"window": spec.window})
    denoiser = new_denoiser(spec, codec, len(classes), traits)
    if start:
        inherit(denoiser, start.denoiser, (classes, start.classes))
    return denoiser_phase(denoiser, codec, stage.real, training, stage.settings.augmentation)
