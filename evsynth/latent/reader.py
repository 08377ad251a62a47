"""The adapter over the text model's token states.

The text model's own summary of a sentence hardly tells "left" from "right"; its token states do.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from evsynth.latent.settings import ReaderSpec
from evsynth.traits import Traits

QUERIES = 4


class TokenPool(nn.Module):
    """Learned queries attend to a prompt's tokens: (prompts, tokens, text_size) → (prompts, width)."""

    def __init__(self, text_size: int, width: int, layers: int = 0) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(text_size, width), nn.GELU(), nn.Dropout(0.2))
        self.context = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(width, width, 3, padding="same", dilation=2**n), nn.GELU(), nn.Dropout(0.1)
            )
            for n in range(layers)
        )
        self.queries = QUERIES * (2 if layers else 1)
        self.scores = nn.Linear(width, self.queries)
        self.values = nn.Linear(width, width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        x = self.project(states)
        for layer in self.context:
            x = x + layer((x * mask[..., None]).transpose(1, 2)).transpose(1, 2)
        weights = self.scores(x).masked_fill(~mask[..., None], -torch.inf).softmax(1)
        return (weights[..., None] * self.values(x).unflatten(2, (self.queries, -1))).sum(1).flatten(1)


class Reader(nn.Module):
    """Tells which class a prompt asks for, and which traits it states."""

    def __init__(self, spec: ReaderSpec, classes: Sequence[str], traits: Traits) -> None:
        super().__init__()
        self.spec, self.classes, self.traits = spec, list(classes), traits
        self.sizes = [len(values) + 1 for values in (classes, *traits.values())]
        self.pool = TokenPool(spec.text_size, spec.width, spec.layers)
        self.head = nn.Sequential(nn.GELU(), nn.Linear(spec.width, sum(self.sizes)))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.pool(states, mask)).float()

    def heads(self, states: Tensor, mask: Tensor) -> Sequence[Tensor]:
        """Logits of the classes and then "none of them", and of each trait's "not stated" and values."""
        return self(states, mask).split(self.sizes, dim=1)
