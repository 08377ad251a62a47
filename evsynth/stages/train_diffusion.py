"""Train the reader and the denoiser. Saved with the codec, they are a whole generator."""

from evsynth.latent.model import Model
from evsynth.latent.training.generator import examples_for, train_generator
from evsynth.latent.training.lesson import Lesson
from evsynth.sources.catalogue import find_source
from evsynth.text.encoder import TextEncoder
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import gestures_of
from evsynth.workspace.settings import Settings
from evsynth.workspace.training import TrainingStage

USES_GPU = True


def run(workspace: Workspace, settings: Settings) -> None:
    stage = TrainingStage(workspace, settings, "diffusion")
    encoder, codec = TextEncoder(settings.text), Model(workspace.model("autoencoder")).codec
    prompts = read_prompt_table(workspace.curated)
    wordings = by_class(prompts, "train")
    lesson = Lesson(stage.real, wordings, encoder, settings.diffusion, settings.augmentation)
    held_out = {prompt.prompt for prompt in prompts if prompt.status == "held_out"}
    examples = examples_for(lesson, gestures_of(workspace, settings), held_out, settings.seed)
    traits = find_source(settings.source.name).traits
    stage.save(*train_generator(codec, lesson, traits, examples, stage.start, stage.run), encoder.model)
