"""Some of a recording's events."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Chunk(NamedTuple):
    """Consecutive rows of a file: the columns of a `Clip`, but on the file's clock and in its order."""

    t: NDArray[np.int64]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    p: NDArray[np.int8]

    @classmethod
    def empty(cls, n: int = 0) -> Self:
        """Room for `n` events."""
        return cls(np.empty(n, np.int64), np.empty(n, np.int16), np.empty(n, np.int16), np.empty(n, np.int8))

    @classmethod
    def join(cls, chunks: Sequence[Self]) -> Self:
        if len(chunks) < 2:
            return chunks[0] if chunks else cls.empty()
        return cls(*map(np.concatenate, zip(*chunks, strict=True)))

    def select(self, which: NDArray | slice) -> "Chunk":
        return Chunk(self.t[which], self.x[which], self.y[which], self.p[which])

    def in_order(self) -> "Chunk":
        """Sorted by time; events of one time keep their order."""
        if np.count_nonzero(self.t[1:] < self.t[:-1]):
            return self.select(np.argsort(self.t, kind="stable"))
        return self
