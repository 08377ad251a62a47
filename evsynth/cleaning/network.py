"""The two small learned functions: an event's unary term, and a link's weight."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from safetensors.numpy import load_file

WEIGHTS = Path(__file__).with_name("weights.safetensors")

Layers = list[tuple[NDArray[np.float32], NDArray[np.float32]]]


class Networks(NamedTuple):
    unary: Layers
    link: Layers


@cache
def shipped_networks() -> Networks:
    """The weights that `benchmarks/cleaning_train.py` fits, on simulated events alone."""
    tensors = load_file(WEIGHTS)

    def layers(name: str) -> Layers:
        depth = sum(key.startswith(f"{name}.weight") for key in tensors)
        return [(tensors[f"{name}.weight.{k}"], tensors[f"{name}.bias.{k}"]) for k in range(depth)]

    return Networks(layers("unary"), layers("link"))


def evaluate(layers: Layers, features: NDArray[np.float32]) -> NDArray[np.float32]:
    """A perceptron with ReLUs between its layers: (blocks, features, n) to (blocks, outputs, n).

    Callers keep n small, so that a product stays in the cache and BLAS starts no threads.
    """
    for depth, (weight, bias) in enumerate(layers, 1):
        features = weight @ features
        _activate(features, bias, np.float32(0 if depth < len(layers) else -np.inf))
    return features


@njit(cache=True, nogil=True)
def _activate(values: NDArray, bias: NDArray, least: np.float32) -> None:
    for block in range(len(values)):
        for unit in range(len(bias)):
            row, shift = values[block, unit], bias[unit]
            for j in range(len(row)):
                row[j] = row[j] + shift if row[j] + shift > least else least
