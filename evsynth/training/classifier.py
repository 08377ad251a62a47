"""Training a classifier, on real or on generated clips."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.formats.dataset import Dataset
from evsynth.models.classifier import Classifier
from evsynth.settings.schema import Augmentation, Optimisation
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.clips import ClipPool
from evsynth.training.loop import Phase, Run, train

MAX_RUNS = 12
MIN_KEPT = 0.6


def train_classifier(
    classifier: Classifier, dataset: Dataset, settings: Optimisation, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """Train on the `train` split, warped and with events dropped at random."""

    def batch(pool: ClipPool, min_kept: float, rng: np.random.Generator) -> list[Tensor]:
        rows, counts = pool.draw(rng, settings.batch_size), []
        for row in rows:
            clip = pool.excerpt(row, rng, classifier.spec.span_us, MAX_RUNS)
            counts.append(classifier.inputs(clip.select(rng.random(len(clip)) < rng.uniform(min_kept, 1))))
        labels = [row["label"] for row in rows]
        return [torch.cat(counts), torch.tensor([len(runs) for runs in counts]), torch.tensor(labels)]

    def loss(counts: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(classifier(counts, lengths), labels, label_smoothing=0.05)

    validation = ClipPool(dataset, "validation")
    phase = Phase(
        "classifier",
        classifier,
        partial(batch, ClipPool(dataset, "train", augmentation=augmentation), MIN_KEPT),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation, 1.0) if validation else None,
    )
    return train(classifier, [phase], run)
