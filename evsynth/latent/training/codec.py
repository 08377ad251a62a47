"""Training the codec."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from evsynth.formats.dataset import Dataset
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.settings import AutoencoderTraining
from evsynth.latent.training.collapse import require_alive
from evsynth.training.augment import noise_events, packed, unpacked, with_noise
from evsynth.training.clips import ClipPool
from evsynth.training.curves import CurvePoint
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase
from evsynth.training.settings import Augmentation
from evsynth.training.warps import random_warps, warped

CALIBRATION_SPANS, CALIBRATION_VOXELS = 3, 10**7
FEWEST_CLIPS, MOST_CLIPS = 20, 100


def train_codec(
    codec: PoissonCodec, real: Dataset, settings: AutoencoderTraining, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """Train on the labelled and the unlabelled clips. Added noise is to be left out of the latents."""
    spec, sensor, count = codec.spec, codec.sensor, settings.batch_size

    def batch(pool: ClipPool, rng: np.random.Generator) -> list[Tensor]:
        spans = [pool.excerpt(row, rng, codec.span_us, 1) for row in pool.draw(rng, count)]
        return packed(spans, spec, sensor)[:1]

    def loss(counts: Tensor) -> Tensor:
        seen = counts
        if codec.training:
            counts = warped(counts, random_warps(count, sensor, augmentation.for_generator(), counts.device))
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
    # Unlabelled recordings may come from another camera.
    own = [row for row in pool.rows if row.split == "train"]
    voxels = CALIBRATION_SPANS * 2 * spec.frames * sensor.width * sensor.height
    wanted = min(max(CALIBRATION_VOXELS // voxels, FEWEST_CLIPS), MOST_CLIPS)
    rows = [own[n % len(own)] for n in rng.permutation(max(len(own), wanted))[:wanted]]
    clips = [pool.excerpt(row, rng, codec.span_us, CALIBRATION_SPANS) for row in rows]
    require_alive(codec, clips, settings.steps)
    codec.calibrate(clips, rng)
    return curve
