"""The map of prompts."""

from collections.abc import Callable
from inspect import isfunction
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numpy.typing import NDArray

MIN_POINTS = 4
EXACT_POINTS = 4096
"""For fewer, UMAP compares all pairs, and has no use for its search for neighbours."""
TYPED = ("rdist", "tau_rand_int")
"""Of the functions with declared types, those that UMAP then calls."""


def prompt_map(embeddings: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    """Places in the plane, (prompts, 2), for embeddings of unit length."""
    if len(embeddings) < MIN_POINTS:
        return embeddings[:, :2]
    # Importing UMAP compiles every function that declares its types, for a minute in a new environment.
    with patch.object(numba, "njit", _on_first_use if len(embeddings) < EXACT_POINTS else numba.njit):
        from umap import UMAP

    umap = UMAP(
        n_neighbors=min(15, len(embeddings) - 1),
        metric="cosine",
        init="pca",
        compatibility_layout=True,
        random_state=seed % 2**32,
        n_jobs=1,
    )
    return umap.fit_transform(embeddings)


def _on_first_use(types: Any = None, *, njit: Callable[..., Any] = numba.njit, **options: Any) -> Any:
    """`numba.njit`, without the types that would have it compile at once."""
    if isfunction(types):
        return njit(types, **options)
    return lambda function: njit(types if function.__name__ in TYPED else None, **options)(function)
