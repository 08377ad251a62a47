"""Training a classifier, on real or on generated clips."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from evsynth.events.clip import Clip, Sensor
from evsynth.formats.dataset import Dataset
from evsynth.quality.classifier import Classifier
from evsynth.quality.settings import ClassifierFit
from evsynth.training.augment import noise_events, packed, unpacked, with_noise
from evsynth.training.clips import ClipPool, draw_evenly
from evsynth.training.curves import CurvePoint
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase
from evsynth.training.settings import Augmentation, FrameSpec
from evsynth.training.warps import random_warps, warped


def train_classifier(
    classifier: Classifier,
    datasets: Sequence[Dataset],
    settings: ClassifierFit,
    augmentation: Augmentation,
    run: Run,
) -> list[CurvePoint]:
    """Train on the `train` splits, each of which fills as much of a batch, and validate on the first."""
    spec, size, count = classifier.spec, classifier.size, settings.batch_size

    def batch(pools: Sequence[ClipPool], changes: Augmentation, rng: np.random.Generator) -> list[Tensor]:
        drawn, speeds = draw_evenly(pools, rng, count), 1 + changes.time_warp * rng.uniform(-1, 1, count)
        clips = [
            pool.excerpt(row, rng, spec.span_us, settings.runs, speed)
            for (pool, row), speed in zip(drawn, speeds, strict=True)
        ]
        labels = np.eye(len(classifier.classes), dtype=np.float32)[np.array([row.label for _, row in drawn])]
        shares = 1 - rng.uniform(0, changes.dropped, count)
        # A blended clip takes some of its events, and as much of its label, from the clip before it.
        blend = rng.uniform(0, 0.5, count) * (rng.random(count) < changes.mixing)
        places, lengths = _thinned(clips, shares * (1 - blend), spec, size, rng)
        if changes.mixing:
            others = [
                clips[n - 1].select(slice(None if blend[n] else 0)).window(0, clip.duration_us)
                for n, clip in enumerate(clips)
            ]
            places = torch.cat([places, _thinned(others, shares * blend, spec, size, rng)[0]])
            labels += blend[:, None] * (np.roll(labels, 1, axis=0) - labels)
        return [places, lengths, torch.arange(count).repeat_interleave(lengths), torch.from_numpy(labels)]

    def loss(places: Tensor, lengths: Tensor, owners: Tensor, labels: Tensor) -> Tensor:
        counts = unpacked(places, len(owners), spec, size)
        if classifier.training:
            counts = warped(counts, random_warps(len(labels), size, augmentation, places.device)[owners])
            # Some clips get none, as cleaned ones have none.
            levels = (1.25 * torch.rand(len(labels), device=places.device) - 0.25)[owners]
            counts = with_noise(counts, levels, noise_events(augmentation, classifier.sensor, spec))
        return F.cross_entropy(classifier(counts, lengths), labels, label_smoothing=0.05)

    validation = ClipPool(datasets[0], "validation")
    phase = Phase(
        "classifier",
        classifier,
        partial(batch, [ClipPool(dataset, "train") for dataset in datasets], augmentation),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, [validation], Augmentation(dropped=0.0)) if validation else None,
        optimiser=settings.optimiser,
    )
    return train(classifier, [phase], run)


def _thinned(
    clips: Sequence[Clip],
    shares: NDArray[np.float64],
    spec: FrameSpec,
    size: Sensor,
    rng: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    """The clips, packed, each with a share of its events."""
    places, lengths = packed(clips, spec, size)
    chances = np.repeat(shares.astype(np.float32), [len(clip) for clip in clips])
    return torch.from_numpy(places.numpy().compress(rng.random(len(places), np.float32) < chances)), lengths
