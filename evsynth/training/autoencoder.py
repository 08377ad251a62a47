"""Training the codec."""

from functools import partial

import numpy as np
from torch import Tensor

from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset
from evsynth.models.codec import PoissonCodec
from evsynth.settings.schema import Augmentation, Optimisation
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.clips import ClipPool
from evsynth.training.loop import Phase, Run, train

CALIBRATION_SPANS = 128


def train_codec(
    codec: PoissonCodec, real: Dataset, settings: Optimisation, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """Train on the labelled and the unlabelled clips."""

    def spans(pool: ClipPool, rng: np.random.Generator, count: int) -> list[Clip]:
        return [pool.excerpt(row, rng, codec.span_us, 1) for row in pool.draw(rng, count)]

    def batch(pool: ClipPool, rng: np.random.Generator) -> list[Tensor]:
        return [codec.inputs(spans(pool, rng, settings.batch_size))]

    pool = ClipPool(real, "train", "pretrain", augmentation=augmentation.unbent())
    validation = ClipPool(real, "validation")
    phase = Phase(
        "autoencoder",
        codec,
        partial(batch, pool),
        codec.loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation) if validation else None,
    )
    curve = train(codec, [phase], run)

    rng = np.random.default_rng(run.seed)
    codec.calibrate(spans(pool, rng, CALIBRATION_SPANS), rng)
    return curve
