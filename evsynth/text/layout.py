"""The map of prompts."""

import numpy as np
from numpy.typing import NDArray
from umap import UMAP

MIN_POINTS = 4


def layout(embeddings: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    """Places in the plane, (prompts, 2), for embeddings of unit length."""
    if len(embeddings) < MIN_POINTS:
        return embeddings[:, :2]
    umap = UMAP(
        n_neighbors=min(15, len(embeddings) - 1),
        metric="cosine",
        init="pca",
        compatibility_layout=True,
        random_state=seed % 2**32,
        n_jobs=1,
    )
    return umap.fit_transform(embeddings)
