"""Training the reader, then the denoiser."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evsynth.formats.dataset import Dataset
from evsynth.models.codec import PoissonCodec
from evsynth.models.denoiser import Denoiser
from evsynth.models.reader import Reader, Tokens
from evsynth.settings.schema import Augmentation, DiffusionTraining
from evsynth.text.encoder import TextEncoder
from evsynth.text.examples import reader_examples
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.clips import ClipPool
from evsynth.training.latents import LatentPool
from evsynth.training.loop import Phase, Run, train

READER_BATCH = 64
READER_RATE = 0.0015
UNCONDITIONAL = 0.1
CONTINUED = 0.25
CAPTIONED = 0.8
SIGMA_SHIFT = 0.3


def train_diffusion(
    reader: Reader,
    denoiser: Denoiser,
    codec: PoissonCodec,
    encoder: TextEncoder,
    real: Dataset,
    prompts: Mapping[str, Sequence[str]],
    settings: DiffusionTraining,
    augmentation: Augmentation,
    run: Run,
) -> list[CurvePoint]:
    """A clip is described by its caption if it has one, and otherwise by any prompt of its class."""
    rng = np.random.default_rng(run.seed)
    captions = {row["prompt"]: row["class_name"] for row in real.split("train") if row["prompt"]}
    examples = reader_examples(prompts, encoder, settings.reader_examples, rng) | captions
    tokens = encoder.tokens(list(examples))
    place = {prompt: row for row, prompt in enumerate(examples)}
    class_rows = [[place[prompt] for prompt in prompts[name]] for name in real.classes]

    def batch(pool: LatentPool, rng: np.random.Generator) -> list[Tensor]:
        z, present, rows = pool.windows(rng, settings.batch_size, denoiser.spec.window)
        # One wording a class and step keeps the adapter's work small.
        wording = [options[rng.integers(len(options))] for options in class_rows]
        described = [
            place[row["prompt"]] if captioned and row["prompt"] in place else wording[row["label"]]
            for row, captioned in zip(rows, rng.random(len(rows)) < CAPTIONED, strict=True)
        ]
        distinct, of_clip = torch.tensor(described).unique(return_inverse=True)
        return [z, present, *tokens.select(distinct), labels[distinct], of_clip]

    labels = torch.tensor(
        [real.classes.index(name) if name else len(real.classes) for name in examples.values()]
    )
    pool = LatentPool(
        codec, ClipPool(real, "train", augmentation=augmentation.unbent()), settings.latents, rng
    )
    validation = ClipPool(real, "validation")
    phases = [
        _reader_phase(reader, tokens, labels, settings.reader_steps),
        Phase(
            "diffusion",
            denoiser,
            partial(batch, pool),
            partial(_flow_loss, denoiser),
            settings.steps,
            settings.learning_rate,
            partial(batch, LatentPool(codec, validation, 0, rng)) if validation else None,
        ),
    ]
    return train(nn.ModuleDict({"reader": reader, "denoiser": denoiser}), phases, run)


def _reader_phase(reader: Reader, tokens: Tokens, labels: Tensor, steps: int) -> Phase:
    def batch(rng: np.random.Generator) -> list[Tensor]:
        rows = torch.from_numpy(rng.integers(len(labels), size=READER_BATCH))
        return [*tokens.select(rows), labels[rows]]

    def loss(states: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(reader(states, mask), labels, label_smoothing=0.02)

    return Phase("reader", reader, batch, loss, steps, READER_RATE)


def _flow_loss(
    denoiser: Denoiser,
    z: Tensor,
    present: Tensor,
    states: Tensor,
    mask: Tensor,
    labels: Tensor,
    of_clip: Tensor,
) -> Tensor:
    """‖v(z_σ, σ, c) − (ε − z)‖², where z_σ = (1 − σ) z + σ ε and logit σ is normal.

    Some clips lose their prompt, which guidance needs, and some are given their first latents.
    """
    clips, window, _ = z.shape
    chance = torch.rand(2, clips, 1, device=z.device)
    condition = denoiser.condition(states, mask, labels)[of_clip] * (chance[0] >= UNCONDITIONAL)
    given = (chance[1] < CONTINUED) & (torch.arange(window, device=z.device) < denoiser.overlap)
    sigma, epsilon = (torch.randn(clips, device=z.device) + SIGMA_SHIFT).sigmoid(), torch.randn_like(z)
    noisy = torch.lerp(z, epsilon, (sigma[:, None] * ~given)[..., None])
    error = (denoiser(noisy, sigma, condition, given, present) - (epsilon - z)).square().mean(2)
    scored = present & ~given
    return (error * scored).sum() / scored.sum().clamp(min=1)
