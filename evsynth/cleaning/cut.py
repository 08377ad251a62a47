"""The minimum cut that labels events as signal or noise."""

from typing import NamedTuple

import maxflow
import numpy as np
from numba import njit
from numpy.typing import NDArray


class Edges(NamedTuple):
    """Undirected edges: giving events `a[k]` and `b[k]` different labels costs `weight[k]` ≥ 0."""

    a: NDArray[np.int32]
    b: NDArray[np.int32]
    weight: NDArray[np.float32]


class Labelling(NamedTuple):
    """A label for each event, and what it would cost to call that event alone noise instead of signal."""

    signal: NDArray[np.bool_]
    score: NDArray[np.float32]


def cut(unary: NDArray[np.float32], edges: Edges) -> Labelling:
    """Minimise E(s) = −Σᵢ unaryᵢ·sᵢ + Σₖ weightₖ·[s(aₖ) ≠ s(bₖ)] over s ∈ {0, 1}ⁿ, exactly.

    An event whose unary term outweighs all its edges has the same label in every minimum, so only the
    others enter the max-flow.
    """
    free, free_unary, a, b, weight = _reduce(unary, *edges)
    signal = unary > 0
    if len(free):
        graph = maxflow.Graph[float](len(free), len(a))
        nodes = graph.add_nodes(len(free))
        graph.add_grid_tedges(nodes, np.maximum(free_unary, 0), np.maximum(-free_unary, 0))
        if len(a):
            graph.add_edges(a, b, weight, weight)
        graph.maxflow()
        signal[free] = ~graph.get_grid_segments(nodes)
    return Labelling(signal, _margins(unary, signal, *edges))


@njit(cache=True, nogil=True)
def _reduce(unary: NDArray, a: NDArray, b: NDArray, weight: NDArray) -> tuple[NDArray, ...]:
    """The undecided events, their unary terms with the decided neighbours folded in, and their edges."""
    slack = np.abs(unary)
    for k in range(len(a)):
        slack[a[k]] -= weight[k]
        slack[b[k]] -= weight[k]
    free = np.flatnonzero(slack <= 0)
    node = np.full(len(unary), -1, np.int32)
    node[free] = np.arange(len(free))
    folded = unary[free].astype(np.float64)
    inner = np.zeros(len(a), np.bool_)
    for k in range(len(a)):
        i, j = node[a[k]], node[b[k]]
        if i >= 0 and j >= 0:
            inner[k] = True
        elif i >= 0:
            folded[i] += weight[k] if unary[b[k]] > 0 else -weight[k]
        elif j >= 0:
            folded[j] += weight[k] if unary[a[k]] > 0 else -weight[k]
    return free, folded, node[a[inner]], node[b[inner]], weight[inner].astype(np.float64)


@njit(cache=True, nogil=True)
def _margins(unary: NDArray, signal: NDArray, a: NDArray, b: NDArray, weight: NDArray) -> NDArray:
    margin = unary.copy()
    for k in range(len(a)):
        margin[a[k]] += weight[k] if signal[b[k]] else -weight[k]
        margin[b[k]] += weight[k] if signal[a[k]] else -weight[k]
    return margin
