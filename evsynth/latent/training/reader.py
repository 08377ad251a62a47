"""Training the reader."""

from collections.abc import Mapping

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from evsynth.latent.reader import Reader
from evsynth.text.encoder import TextEncoder
from evsynth.training.phase import Phase
from evsynth.traits import Meaning, choices

BATCH = 64
LEARNING_RATE = 0.0015
UNKNOWN = -100


def reader_phase(reader: Reader, encoder: TextEncoder, examples: Mapping[str, Meaning], steps: int) -> Phase:
    tokens, labels = encoder.tokens(list(examples), torch.float16), [*reader.classes, None]
    answers = torch.tensor(
        [
            [
                labels.index(name),
                *([UNKNOWN] * len(reader.traits) if stated is None else choices(reader.traits, stated)),
            ]
            for name, stated in examples.values()
        ]
    )

    def batch(rng: np.random.Generator) -> list[Tensor]:
        rows = torch.from_numpy(rng.integers(len(answers), size=BATCH))
        return [*tokens.select(rows), answers[rows]]

    def loss(states: Tensor, mask: Tensor, answers: Tensor) -> Tensor:
        heads = zip(reader.heads(states.float(), mask), answers.T, strict=True)
        errors = [
            F.cross_entropy(*head, ignore_index=UNKNOWN, reduction="sum", label_smoothing=0.02)
            for head in heads
        ]
        return torch.stack(errors).sum() / BATCH

    return Phase("reader", reader, batch, loss, steps, LEARNING_RATE)
