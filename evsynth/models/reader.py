"""The adapter over the text model's token states.

The text model's own summary of a sentence hardly tells "left" from "right"; its token states do.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from evsynth.settings.networks import ReaderSpec

QUERIES = 4


class Tokens(NamedTuple):
    """Token states (prompts, tokens, text_size), and which of them are no padding (prompts, tokens)."""

    states: Tensor
    mask: Tensor

    def select(self, rows: Tensor | Sequence[int]) -> "Tokens":
        index = torch.as_tensor(rows)
        return Tokens(self.states[index], self.mask[index])


class TokenPool(nn.Module):
    """Learned queries attend to a prompt's tokens: (prompts, tokens, text_size) → (prompts, width)."""

    def __init__(self, text_size: int, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.Linear(text_size, width), nn.GELU(), nn.Dropout(0.2))
        self.scores = nn.Linear(width, QUERIES)
        self.values = nn.Linear(width, width)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        x = self.project(states)
        weights = self.scores(x).masked_fill(~mask[..., None], -torch.inf).softmax(1)
        return (weights[..., None] * self.values(x).unflatten(2, (QUERIES, -1))).sum(1).flatten(1)


class Reader(nn.Module):
    """Tells which class a prompt asks for. Its last output means "none of them"."""

    def __init__(self, spec: ReaderSpec, classes: Sequence[str]) -> None:
        super().__init__()
        self.spec, self.classes = spec, list(classes)
        self.pool = TokenPool(spec.text_size, spec.width)
        self.head = nn.Sequential(nn.GELU(), nn.Linear(spec.width, len(classes) + 1))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.head(self.pool(states, mask)).float()

    @torch.no_grad()
    def probabilities(self, tokens: Tokens) -> Tensor:
        """(prompts, classes); what a row lacks of 1 is the chance that the prompt asks for none."""
        return self(*tokens).softmax(1)[:, :-1]
