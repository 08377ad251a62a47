"""Training the paper's classifier, on whole clips from which events are dropped at random."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.events.patches import active_patches
from evsynth.formats.dataset import Dataset
from evsynth.latent.paper.classifier import EncoderClassifier
from evsynth.quality.settings import ClassifierFit
from evsynth.training.clips import ClipPool, draw_evenly
from evsynth.training.curves import CurvePoint
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase
from evsynth.training.settings import Augmentation


def train_encoder_classifier(
    classifier: EncoderClassifier,
    datasets: Sequence[Dataset],
    settings: ClassifierFit,
    augmentation: Augmentation,
    run: Run,
) -> list[CurvePoint]:
    encoder = classifier.encoder

    def batch(pools: Sequence[ClipPool], dropped: float, rng: np.random.Generator) -> list[Tensor]:
        grids, labels = [], []
        for pool, row in draw_evenly(pools, rng, settings.batch_size):
            clip = pool.clip(row)
            kept = rng.random(len(clip), np.float32) >= rng.uniform(0, dropped)
            grids.append(encoder.grids(clip.select(kept), encoder.last))
            labels.append(row.label)
        return [torch.cat(grids), torch.tensor([len(own) for own in grids]), torch.tensor(labels)]

    def loss(grids: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        return F.cross_entropy(classifier(grids, lengths), labels)

    pools = [ClipPool(dataset, "train", prepare=active_patches) for dataset in datasets]
    validation = ClipPool(datasets[0], "validation", prepare=active_patches)
    phase = Phase(
        "classifier",
        classifier,
        partial(batch, pools, augmentation.dropped),
        loss,
        settings.steps,
        settings.learning_rate,
        partial(batch, [validation], 0.0) if validation else None,
        optimiser=settings.optimiser,
    )
    return train(classifier, [phase], run)
