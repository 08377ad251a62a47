"""Training the reader and the denoiser. Saved with the codec, they are a whole generator."""

from collections.abc import Collection, Mapping

import numpy as np
from torch import nn

from evsynth.latent.inheriting import inherit
from evsynth.latent.model import Model
from evsynth.latent.parts import DENOISERS, Codec, new_denoiser
from evsynth.latent.reader import Reader
from evsynth.latent.settings import ReaderSpec
from evsynth.latent.training.lesson import Lesson
from evsynth.latent.training.reader import reader_phase
from evsynth.motion import captions
from evsynth.motion.gestures import Gesture
from evsynth.text.examples import reader_examples
from evsynth.text.words import UNRELATED
from evsynth.training.curves import CurvePoint
from evsynth.training.loop import Run, train
from evsynth.traits import Meaning, Traits

CAPTIONS_AN_EXAMPLE = 20


def train_generator(
    codec: Codec,
    lesson: Lesson,
    traits: Traits,
    examples: Mapping[str, Meaning],
    start: Model | None,
    run: Run,
) -> tuple[dict[str, nn.Module], list[CurvePoint]]:
    """The networks by their parts' names, and the curve. The reader learns from `examples`."""
    encoder, classes, spec = lesson.encoder, lesson.clips.classes, lesson.settings.network
    reader = Reader(ReaderSpec(text_size=encoder.size, layers=2 if traits else 0), classes, traits)
    if start and start.text_model == encoder.model and start.reader.spec == reader.spec:
        inherit(reader, start.reader, (classes, start.classes))
    denoiser = new_denoiser(spec, codec, reader)
    if start:
        inherit(denoiser, start.denoiser, (classes, start.classes))
    denoising = DENOISERS[spec.name].phase(denoiser, codec, lesson)
    phases = [reader_phase(reader, encoder, examples, lesson.settings.reader_steps), denoising]
    networks: dict[str, nn.Module] = {"reader": reader, "denoiser": denoiser}
    return {"codec": codec, **networks}, train(nn.ModuleDict(networks), phases, run)


def examples_for(
    lesson: Lesson, gestures: Mapping[str, Gesture], held_out: Collection[str], seed: int
) -> dict[str, Meaning]:
    """The prompts, rewordings of them and prompts to refuse; and captions, where the gestures are known."""
    count, rng = lesson.settings.reader_examples, np.random.default_rng(seed)
    made = reader_examples(lesson.wordings, lesson.encoder, count, rng)
    # The captions bring their own near misses, which are better ones.
    examples = {
        prompt: Meaning(name) for prompt, name in made.items() if name or not gestures or prompt in UNRELATED
    }
    if gestures:
        examples |= captions.examples(gestures, lesson.clips.classes, CAPTIONS_AN_EXAMPLE * count, rng)
    return {prompt: meaning for prompt, meaning in examples.items() if prompt not in held_out}
