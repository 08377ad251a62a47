"""Choosing at random."""

from collections.abc import Sequence

import numpy as np


def pick(options: Sequence[str], rng: np.random.Generator) -> str:
    """`rng.choice` would first copy the options into an array."""
    return options[int(rng.integers(len(options)))]
