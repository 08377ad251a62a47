"""The one training loop. A batch derives from (seed, step), so a resumed run ends as an unbroken one."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.models.device import best_device, has_bf16
from evsynth.training.checkpoint import CurvePoint, load_checkpoint, save_checkpoint

CHECKPOINT_SECONDS = 20
CURVE_POINTS = 40
WARM_UP = 0.05

Batches = Callable[[np.random.Generator], Sequence[Tensor]]


@dataclass(frozen=True)
class Phase:
    """A stretch of training: `loss(*batches(rng))` is lowered by changing `trainable` alone."""

    name: str
    trainable: nn.Module
    batches: Batches
    loss: Callable[..., Tensor]
    steps: int
    learning_rate: float
    validation: Batches | None = None


@dataclass(frozen=True)
class Run:
    """What tells one run from another: its seed, and the file that it resumes from."""

    seed: int
    checkpoint: Path


def train(network: nn.Module, phases: Sequence[Phase], run: Run) -> list[CurvePoint]:
    """Run the phases in order, and leave `network` on the CPU, ready for inference."""
    device = best_device()
    network.to(device)
    optimisers = [
        torch.optim.AdamW(phase.trainable.parameters(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
        for phase in phases
    ]
    curve = load_checkpoint(run.checkpoint, network, optimisers)
    step = curve[-1].step if curve else 0
    say(f"Training on {device}" + (f", resuming from step {step}" if step else ""))
    first, saved = 0, time.monotonic()
    for phase, optimiser in zip(phases, optimisers, strict=True):
        last = first + phase.steps
        with progress(phase.name, phase.steps, "step", min(step, last) - first) as bar:
            while step < last:
                stop = min(last, step + min(500, math.ceil(phase.steps / CURVE_POINTS)))
                network.eval()
                phase.trainable.train()
                losses = []
                for number in range(step, stop):
                    rate = phase.learning_rate * _schedule((number - first + 0.5) / phase.steps)
                    losses.append(_step(phase, optimiser, rate, [run.seed, number + 1], device))
                    bar.update()
                step, loss = stop, torch.stack(losses).mean().item()
                if not math.isfinite(loss):
                    raise UserError(
                        f"The {phase.name} loss is {loss} at step {step}. Lower its learning_rate."
                    )
                curve.append(CurvePoint(step, phase.name, loss, _validate(network, phase, run.seed, device)))
                bar.set_postfix(loss=f"{loss:.4f}", refresh=False)
                if step == last or time.monotonic() - saved > CHECKPOINT_SECONDS:
                    save_checkpoint(run.checkpoint, network, optimisers, curve)
                    saved = time.monotonic()
        first = last
    network.cpu().eval()
    return curve


def _schedule(done: float) -> float:
    """A linear warm-up, then half a cosine down to zero."""
    return min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def _loss(phase: Phase, batches: Batches, entropy: list[int], device: torch.device) -> Tensor:
    rng = np.random.default_rng(entropy)
    torch.manual_seed(int(rng.integers(2**63)))
    batch = [tensor.to(device) for tensor in batches(rng)]
    with torch.autocast(device.type, torch.bfloat16, enabled=has_bf16(device)):
        return phase.loss(*batch)


def _step(
    phase: Phase, optimiser: torch.optim.Optimizer, rate: float, entropy: list[int], device: torch.device
) -> Tensor:
    loss = _loss(phase, phase.batches, entropy, device)
    optimiser.param_groups[0]["lr"] = rate
    optimiser.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(phase.trainable.parameters(), 1.0, foreach=True)
    optimiser.step()
    return loss.detach()


@torch.no_grad()
def _validate(network: nn.Module, phase: Phase, seed: int, device: torch.device) -> float | None:
    """The loss on the same batch of validation data each time."""
    network.eval()
    return None if phase.validation is None else _loss(phase, phase.validation, [seed, 0], device).item()
