from itertools import product

import numpy as np
import pytest

from evsynth.cleaning.cut import Edges, cut


def energy(labels, unary, edges):
    return -labels @ unary + (labels[..., edges.a] != labels[..., edges.b]) @ edges.weight


@pytest.mark.parametrize("seed", range(40))
def test_the_cut_is_the_least_of_all_labellings_and_scores_each_flip(seed):
    rng = np.random.default_rng(seed)
    n, m = rng.integers(2, 11), rng.integers(0, 20)
    unary = (rng.normal(size=n) * rng.choice([0, 0.3, 1, 5], n)).astype(np.float32)
    a = rng.integers(n, size=m, dtype=np.int32)
    edges = Edges(a, ((a + rng.integers(1, n, m)) % n).astype(np.int32), rng.random(m, np.float32))
    signal, score = cut(unary, edges)
    least = energy(signal * 1.0, unary, edges)
    assert least == pytest.approx(
        energy(np.array(list(product([0.0, 1], repeat=n))), unary, edges).min(), abs=1e-5
    )
    flipped = energy((signal ^ np.eye(n, dtype=bool)) * 1.0, unary, edges)
    assert np.where(signal, score, -score) == pytest.approx(flipped - least, abs=1e-4)
