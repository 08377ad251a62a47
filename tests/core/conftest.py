"""A source that is no digit: a bar that sweeps left or right across a 24×14 sensor, for 0.2 to 0.5 s."""

from functools import partial

import numpy as np
import pytest
import torch

from evsynth.events.clip import Clip, Sensor
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.denoiser import Denoiser
from evsynth.latent.model import Model, save_model
from evsynth.latent.reader import Reader
from evsynth.latent.settings import (
    AutoencoderTraining,
    CodecSpec,
    DenoiserSpec,
    DiffusionTraining,
    ReaderSpec,
)
from evsynth.latent.training.codec import train_codec
from evsynth.latent.training.denoiser import denoiser_phase
from evsynth.latent.training.lesson import Lesson
from evsynth.latent.training.reader import reader_phase
from evsynth.quality.classifier import Classifier
from evsynth.quality.classifier_training import train_classifier
from evsynth.quality.settings import ClassifierFit, ClassifierSpec
from evsynth.text.encoder import TextEncoder
from evsynth.text.examples import reader_examples
from evsynth.text.settings import TextModel
from evsynth.training.loop import Run, train
from evsynth.training.settings import Augmentation
from evsynth.traits import Meaning

SENSOR = Sensor(24, 14)
CLASSES = ["left", "right"]
WORDINGS = [
    "a bar moves {}",
    "a line sweeps to the {}",
    "an edge sliding {}",
    "a stripe drifts {}",
    "motion to the {}",
    "a bar travels to the {} side",
]


def sweep(label, rng):
    duration, speed = int(rng.integers(200_000, 500_000)), rng.uniform(25, 45) / 1e6
    t = rng.integers(duration, size=duration // 250)
    p, top = rng.integers(2, size=len(t)), rng.integers(7)
    x = (rng.uniform(0, 4) + speed * t + 2 * p).astype(int).clip(0, 23)
    y = rng.integers(top, top + rng.integers(4, 8), size=len(t))
    return Clip.from_arrays(t, x if label else 23 - x, y, p, SENSOR, duration)


@pytest.fixture(scope="session")
def encoder():
    return TextEncoder(TextModel())


@pytest.fixture(scope="session")
def bars(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("bars")
    captions = [f"a bar that goes {name} at a steady pace" for name in CLASSES]
    rows = [Row(label=i % 2, split="train", prompt=captions[i % 2] if i < 6 else None) for i in range(60)]
    rows += [Row(label=i % 2, split="validation") for i in range(20)]
    rows += [Row(label=None, split="pretrain")] * 4
    write_dataset(folder, ((sweep(row.label, rng), row) for row in rows), CLASSES, {})
    return Dataset(folder)


@pytest.fixture(scope="session")
def model(bars, encoder, once, tmp_path_factory):
    """All four networks, trained on the bars for a few seconds and loaded again from one folder."""
    return Model(
        once("bars model", partial(train_model, bars, encoder, tmp_path_factory.mktemp("checkpoints")))
    )


def train_model(bars, encoder, scratch, folder):
    folder.mkdir()
    torch.manual_seed(0)
    augmentation = Augmentation()
    codec = PoissonCodec(CodecSpec(step_us=25_000, frames=2, width=12, latent_size=8), SENSOR)
    train_codec(
        codec, bars, AutoencoderTraining(steps=400, learning_rate=0.006), augmentation, Run(0, scratch / "a")
    )
    classifier = Classifier(ClassifierSpec(width=4), SENSOR, CLASSES)
    train_classifier(
        classifier, [bars], ClassifierFit(steps=200, learning_rate=0.01), augmentation, Run(0, scratch / "c")
    )
    reader = Reader(ReaderSpec(text_size=encoder.size), CLASSES, {})
    denoiser = Denoiser(DenoiserSpec(window=6, width=64, layers=2), 8, 2, {})
    settings = DiffusionTraining(steps=900, learning_rate=0.005, latents=1700)
    prompts = {name: [wording.format(name) for wording in WORDINGS] for name in CLASSES}
    examples = reader_examples(prompts, encoder, 80, np.random.default_rng(0))
    phases = [
        reader_phase(reader, encoder, {prompt: Meaning(name) for prompt, name in examples.items()}, 150),
        denoiser_phase(denoiser, codec, Lesson(bars, prompts, encoder, settings, augmentation)),
    ]
    train(torch.nn.ModuleList([reader, denoiser]), phases, Run(0, scratch / "d"))
    networks = {"codec": codec, "reader": reader, "denoiser": denoiser, "classifier": classifier}
    save_model(folder, networks, SENSOR, CLASSES, {}, encoder.model)


@pytest.fixture
def two_threads():
    """What users have, whereas the tests have one."""
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)
