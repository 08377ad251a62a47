"""A stretch of training, and one step of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from evsynth.parallel import cores
from evsynth.training.device import mixed_precision
from evsynth.training.muon import Muon, matrices

MAX_LOADERS = 8
STEPS_BEFORE_CAPTURE = 3

Batches = Callable[[np.random.Generator], Sequence[Tensor]]
Batch = tuple[int, Sequence[Tensor]]
"""A seed for torch, and what `Batches` gave."""


@dataclass(frozen=True)
class Phase:
    """`loss(*unpack(*batches(rng)))` is lowered by changing `trainable` alone."""

    name: str
    trainable: nn.Module
    batches: Batches
    loss: Callable[..., Tensor]
    steps: int
    learning_rate: float
    validation: Batches | None = None
    unpack: Callable[..., Sequence[Tensor]] = lambda *tensors: tensors
    """Runs on the device, as `loss` does."""
    steady: bool = False
    """Whether `loss` always does the same work on the same shapes, and never waits for the device."""
    optimiser: str = "adamw"
    at_step: Callable[[int, Sequence[Tensor]], Sequence[Tensor]] = lambda step, tensors: tensors
    """Changes a training batch by the number of its step, which counts from the phase's start."""


@dataclass(frozen=True)
class SeededBatches(Dataset[Batch]):
    batches: Batches
    seed: int

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        return int(rng.integers(2**63)), self.batches(rng)

    def prepared(self, numbers: range, device: torch.device) -> Iterator[Batch]:
        """While a GPU trains, other processes prepare its next batches."""
        if device.type != "cuda" or cores() == 1:
            yield from map(self.__getitem__, numbers)
        else:
            workers = min(MAX_LOADERS, cores() - 1)
            yield from DataLoader(
                self,
                None,
                sampler=numbers,
                num_workers=workers,
                pin_memory=True,
                multiprocessing_context="fork",
            )


class Stepper:
    """A phase's optimisers. These networks are so small that a GPU would wait for Python, so it replays a
    recording of the step wherever the phase allows."""

    def __init__(self, phase: Phase, device: torch.device) -> None:
        self.phase, self.device, self.replays = phase, device, phase.steady and device.type == "cuda"
        orthogonal = matrices(phase.trainable) if phase.optimiser == "muon" else []
        others = [p for p in phase.trainable.parameters() if all(p is not other for other in orthogonal)]
        adam = torch.optim.AdamW(
            others, betas=(0.9, 0.99), weight_decay=0.01, fused=True, capturable=self.replays
        )
        self.optimisers: list[torch.optim.Optimizer] = [adam, Muon(orthogonal)] if orthogonal else [adam]
        self._rate, self._taken = torch.zeros((), device=device), 0
        self._recording: tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor] | None = None

    def loss(self, batch: Batch) -> Tensor:
        return self._loss(self._inputs(batch))

    def step(self, batch: Batch, rate: float) -> Tensor:
        inputs, self._taken = self._inputs(batch), self._taken + 1
        self._rate.fill_(rate)
        if not self.replays:
            return self._step(inputs)
        if self._taken <= STEPS_BEFORE_CAPTURE:
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                loss = self._step(inputs)
            torch.cuda.synchronize()
            return loss
        if self._recording is None:
            graph, slots = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
            self.phase.trainable.zero_grad()
            with torch.cuda.graph(graph, capture_error_mode="thread_local"):
                self._recording = graph, slots, self._step(slots)
        graph, slots, loss = self._recording
        for slot, tensor in zip(slots, inputs, strict=True):
            slot.copy_(tensor)
        graph.replay()
        return loss.clone()

    def _inputs(self, batch: Batch) -> Sequence[Tensor]:
        seed, tensors = batch
        # `torch.manual_seed` would look for every other kind of device, which takes longer than a small step.
        (torch.cuda.manual_seed if self.device.type == "cuda" else torch.default_generator.manual_seed)(seed)
        return self.phase.unpack(*(tensor.to(self.device, non_blocking=True) for tensor in tensors))

    def _loss(self, inputs: Sequence[Tensor]) -> Tensor:
        with mixed_precision(self.device):
            return self.phase.loss(*inputs)

    def _step(self, inputs: Sequence[Tensor]) -> Tensor:
        self.phase.trainable.zero_grad()
        loss = self._loss(inputs)
        loss.backward()
        nn.utils.clip_grad_norm_(self.phase.trainable.parameters(), 1.0, foreach=True)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self._rate
            optimiser.step()
        return loss.detach()
