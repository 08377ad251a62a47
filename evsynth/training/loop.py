"""The one training loop. A batch derives from (seed, step), so a resumed run ends as an unbroken one."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import nn

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.training.checkpoint import load_checkpoint, save_checkpoint
from evsynth.training.curves import CurvePoint
from evsynth.training.device import best_device
from evsynth.training.phase import Phase, SeededBatches, Stepper
from evsynth.training.settings import CHECKPOINT_SECONDS

CURVE_POINTS = 40
WARM_UP = 0.05


@dataclass(frozen=True)
class Run:
    """What tells one run from another: its seed, and the file that it resumes from."""

    seed: int
    checkpoint: Path
    checkpoint_seconds: float = CHECKPOINT_SECONDS


def train(network: nn.Module, phases: Sequence[Phase], run: Run) -> list[CurvePoint]:
    """Run the phases in order, and leave `network` on the CPU, ready for inference."""
    device = best_device()
    network.to(device)
    steppers = [Stepper(phase, device) for phase in phases]
    optimisers = [optimiser for stepper in steppers for optimiser in stepper.optimisers]
    curve = load_checkpoint(run.checkpoint, network, optimisers)
    step = curve[-1].step if curve else 0
    if step:
        say(f"Resuming from step {step}")
    first, saved = 0, time.monotonic()
    for phase, stepper in zip(phases, steppers, strict=True):
        last = first + phase.steps
        network.requires_grad_(False)
        phase.trainable.requires_grad_(True)
        batches = SeededBatches(phase.batches, run.seed).prepared(range(step + 1, last + 1), device)
        with progress(phase.name, phase.steps, "step", min(step, last) - first) as bar:
            while step < last:
                stop = min(last, step + min(500, math.ceil(phase.steps / CURVE_POINTS)))
                network.eval()
                phase.trainable.train()
                losses = []
                for number in range(step, stop):
                    rate = phase.learning_rate * _schedule((number - first + 0.5) / phase.steps)
                    seed, tensors = next(batches)
                    losses.append(stepper.step((seed, phase.at_step(number - first, tensors)), rate))
                    bar.update()
                step, loss = stop, torch.stack(losses).mean().item()
                if not math.isfinite(loss):
                    raise UserError(
                        f"The {phase.name} loss is {loss} at step {step}. Lower its learning_rate."
                    )
                curve.append(CurvePoint(step, phase.name, loss, _validate(network, stepper, run.seed)))
                bar.set_postfix(loss=f"{loss:.4f}", refresh=False)
                if step == last or time.monotonic() - saved >= run.checkpoint_seconds:
                    save_checkpoint(run.checkpoint, network, optimisers, curve)
                    saved = time.monotonic()
        first = last
    network.cpu().eval().requires_grad_(True)
    return curve


def _schedule(done: float) -> float:
    """A linear warm-up, then half a cosine down to zero."""
    return min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)


@torch.no_grad()
def _validate(network: nn.Module, stepper: Stepper, seed: int) -> float | None:
    """The loss on the same batch of validation data each time."""
    network.eval()
    batches = stepper.phase.validation
    return None if batches is None else stepper.loss(SeededBatches(batches, seed)[0]).item()
