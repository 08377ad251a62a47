"""Training the codec."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.models.codec import PoissonCodec
from evsynth.settings.schema import Augmentation, AutoencoderTraining
from evsynth.training.augment import noise_events, packed, random_warps, unpacked, warped, with_noise
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.clips import ClipPool
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase

CALIBRATION_SPANS = 128


def train_codec(
    codec: PoissonCodec, real: Dataset, settings: AutoencoderTraining, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """Train on the labelled and the unlabelled clips. Added noise is to be left out of the latents."""
    spec, sensor, count = codec.spec, codec.sensor, settings.batch_size

    def spans(pool: ClipPool, rng: np.random.Generator, count: int) -> list[Clip]:
        return [pool.excerpt(row, rng, codec.span_us, 1) for row in pool.draw(rng, count)]

    def batch(pool: ClipPool, rng: np.random.Generator) -> list[Tensor]:
        return packed(spans(pool, rng, count), spec, sensor)[:1]

    def loss(counts: Tensor) -> Tensor:
        seen = counts
        if codec.training:
            counts = warped(counts, random_warps(count, sensor, augmentation.unbent(), counts.device))
            levels = torch.rand(count, device=counts.device)
            seen = with_noise(counts, levels, noise_events(augmentation, sensor, spec))
        return codec.loss(seen, counts, settings.divergence_weight)

    pool, validation = ClipPool(real, "train", "pretrain"), ClipPool(real, "validation")
    phase = Phase(
        "autoencoder",
        codec,
        partial(batch, pool),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation) if validation else None,
        unpack=lambda places: [unpacked(places, count, spec, sensor)],
        steady=True,
        optimiser=settings.optimiser,
    )
    curve = train(codec, [phase], run)

    rng = np.random.default_rng(run.seed)
    codec.calibrate(spans(pool, rng, CALIBRATION_SPANS), rng)
    return curve
