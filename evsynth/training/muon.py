"""Muon: momentum, with each matrix's update made orthogonal, so that its rare directions learn as fast as
its common ones."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from evsynth.training.device import has_bf16

MOMENTUM, WEIGHT_DECAY = 0.95, 0.1
MIN_SIDE = 24
NEWTON_SCHULZ, ITERATIONS = (3.4445, -4.775, 2.0315), 5
ADAM_SIZE = 0.2
"""The typical size of an AdamW update, which this one is scaled to, so that both take one learning rate."""


def matrices(network: nn.Module) -> list[Tensor]:
    """The weights that suit Muon."""
    weights = (layer.weight for layer in network.modules() if isinstance(layer, nn.Linear | nn.Conv2d))
    return [weight for weight in weights if min(weight.flatten(1).shape) >= MIN_SIDE]


class Muon(torch.optim.Optimizer):
    """torch's own takes no convolution, and no learning rate that a CUDA graph can read."""

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, {"lr": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate, by_shape = self.param_groups[0]["lr"], defaultdict(list)
        for weight in self.param_groups[0]["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            gradients, state = torch.stack([weight.grad for weight in weights]), self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            updates = gradients.lerp(state["momentum"].lerp_(gradients, 1 - MOMENTUM), MOMENTUM).flatten(2)
            updates = _orthogonal(updates).float() * (ADAM_SIZE * max(updates.shape[1:]) ** 0.5)
            updates = updates.reshape(gradients.shape) + WEIGHT_DECAY * torch.stack(weights)
            torch._foreach_sub_(weights, (rate * updates).unbind())


def _orthogonal(x: Tensor) -> Tensor:
    """Bring the singular values of each of (matrices, rows, columns) near to 1."""
    if x.shape[1] > x.shape[2]:
        return _orthogonal(x.mT).mT
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-20)
    x = x.bfloat16() if has_bf16(x.device) else x
    a, b, c = NEWTON_SCHULZ
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
