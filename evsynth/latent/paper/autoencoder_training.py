"""Growing the sparse autoencoder stage by stage, and then fine-tuning all of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from evsynth.events.patches import active_patches
from evsynth.formats.dataset import Dataset
from evsynth.latent.paper.autoencoder import SparseCodec, input_adapter, output_adapter
from evsynth.latent.paper.loss import WARM_UP_EPOCHS, population_loss, warmed_up
from evsynth.latent.settings import AutoencoderTraining
from evsynth.latent.training.collapse import require_alive
from evsynth.training.clips import ClipPool
from evsynth.training.curves import CurvePoint
from evsynth.training.loop import Run, train
from evsynth.training.phase import Phase
from evsynth.training.settings import Augmentation

STAGE_EPOCHS, FINE_TUNING_EPOCHS = 2000, 6100
MOST_WARM_UP = 0.1
"""The share of a stage that the warm-up may take, where a stage is too short for six whole epochs."""
CALIBRATION_CLIPS = 100


def train_sparse_codec(
    codec: SparseCodec, real: Dataset, settings: AutoencoderTraining, augmentation: Augmentation, run: Run
) -> list[CurvePoint]:
    """The paper augments nothing here."""
    network, phases = growth(codec, real, settings)
    curve = train(network, phases, run)
    rows = real.split("train")
    clips = [real.clip(row) for row in rows[:: -(-len(rows) // CALIBRATION_CLIPS)]]
    require_alive(codec, clips, settings.steps)
    codec.calibrate(clips)
    return curve


def growth(codec: SparseCodec, real: Dataset, settings: AutoencoderTraining) -> tuple[nn.Module, list[Phase]]:
    """The codec with its throw-away adapters, and the phases, which share the steps as the paper's do.

    It grows on the unlabelled recordings, if there are any, and is fine-tuned on all.
    """
    spec, encoder, last = codec.spec, codec.encoder, codec.encoder.last
    adapters = [nn.ModuleList([input_adapter(spec, s), output_adapter(spec, s)]) for s in range(last)]
    adapters.append(nn.ModuleList([encoder.adapter, codec.adapter]))
    everything, validation = (
        ClipPool(real, *splits, prepare=active_patches) for splits in (["train", "pretrain"], ["validation"])
    )
    unlabelled = ClipPool(real, "pretrain", prepare=active_patches) or everything

    def batch(pool: ClipPool, stage: int, rng: np.random.Generator) -> list[Tensor]:
        frames, events = [], spec.events[stage]
        for row in pool.draw(rng, settings.batch_size):
            clip = pool.clip(row)
            start = events * int(rng.integers(max(1, -(-len(clip) // events))))
            frames.append(encoder.grids(clip.select(slice(start, start + events)), stage))
        return [torch.cat(frames)]

    def loss(stage: int, x: Tensor) -> Tensor:
        inward, outward = adapters[stage]
        z = encoder.inwards(inward(x.contiguous(memory_format=torch.channels_last)), stage)
        return population_loss(x, outward(codec.outwards(z, stage)).float())

    def phase(name: str, trainable: nn.Module, pool: ClipPool, stage: int, steps: int) -> Phase:
        return Phase(
            name,
            trainable,
            partial(batch, pool, stage),
            partial(loss, stage),
            steps,
            settings.learning_rate,
            partial(batch, validation, stage) if validation else None,
            optimiser=settings.optimiser,
        )

    def warm(phase: Phase, pool: ClipPool, stage: int) -> Phase:
        frames = sum(row.n_events for row in pool.rows) / spec.events[stage]
        epoch = max(1, min(frames / settings.batch_size, MOST_WARM_UP * phase.steps / WARM_UP_EPOCHS))

        def filled(step: int, tensors: Sequence[Tensor]) -> list[Tensor]:
            return [warmed_up(tensors[0], 1 + int(step / epoch), last - stage)]

        return replace(phase, at_step=filled) if spec.warm_up else phase

    network = nn.ModuleList([codec, *adapters[:-1]])
    if not spec.growing:
        return network, [
            warm(phase("autoencoder", codec, everything, last, settings.steps), everything, last)
        ]
    steps = max(1, settings.steps * STAGE_EPOCHS // ((last + 1) * STAGE_EPOCHS + FINE_TUNING_EPOCHS))
    phases = []
    for stage, own in enumerate(adapters):
        added = nn.ModuleList([encoder.blocks[stage], codec.blocks[stage], own])
        phases.append(warm(phase(f"stage {stage + 1}", added, unlabelled, stage, steps), unlabelled, stage))
    rest = max(1, settings.steps - len(phases) * steps)
    return network, [*phases, phase("fine-tuning", codec, everything, last, rest)]
