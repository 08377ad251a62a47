"""Training a classifier, on real or on generated clips."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.formats.dataset import Dataset
from evsynth.models.classifier import Classifier
from evsynth.settings.schema import Augmentation, ClassifierFit
from evsynth.training.augment import noise_events, packed, random_warps, unpacked, warped, with_noise
from evsynth.training.checkpoint import CurvePoint
from evsynth.training.clips import ClipPool
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase


def train_classifier(
    classifier: Classifier, dataset: Dataset, settings: ClassifierFit, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """Train on the `train` split, warped, with events dropped at random and with noise."""
    spec, size = classifier.spec, classifier.size

    def batch(pool: ClipPool, dropped: float, rng: np.random.Generator) -> list[Tensor]:
        rows = pool.draw(rng, settings.batch_size)
        clips = [pool.excerpt(row, rng, spec.span_us, settings.runs) for row in rows]
        places, lengths = packed(clips, spec, size)
        shares = np.repeat(
            rng.uniform(0, dropped, len(clips)).astype(np.float32), [len(clip) for clip in clips]
        )
        kept = torch.from_numpy(places.numpy().compress(rng.random(len(places), np.float32) >= shares))
        owners = torch.arange(len(clips)).repeat_interleave(lengths)
        return [kept, lengths, owners, torch.tensor([row["label"] for row in rows])]

    def loss(places: Tensor, lengths: Tensor, owners: Tensor, labels: Tensor) -> Tensor:
        counts = unpacked(places, len(owners), spec, size)
        if classifier.training:
            counts = warped(counts, random_warps(len(labels), size, augmentation, places.device)[owners])
            # Some clips get none, as cleaned ones have none.
            levels = (1.25 * torch.rand(len(labels), device=places.device) - 0.25)[owners]
            counts = with_noise(counts, levels, noise_events(augmentation, classifier.sensor, spec))
        return F.cross_entropy(classifier(counts, lengths), labels, label_smoothing=0.05)

    validation = ClipPool(dataset, "validation")
    phase = Phase(
        "classifier",
        classifier,
        partial(batch, ClipPool(dataset, "train"), augmentation.dropped),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, validation, 0.0) if validation else None,
        optimiser=settings.optimiser,
    )
    return train(classifier, [phase], run)
