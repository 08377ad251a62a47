import numpy as np
import pytest

from evsynth.cleaning import judge, paper
from evsynth.events.clip import Clip


def segments(clip, tail):
    """Every segment that ends with `tail`, straight from the definition."""
    if len(tail) >= 3:
        yield tail
    if len(tail) < 5:
        e = tail[0]
        latest = {
            (clip.x[f] - clip.x[e], clip.y[f] - clip.y[e]): f for f in range(e) if clip.p[f] == clip.p[e]
        }
        for (dx, dy), f in latest.items():
            if max(abs(dx), abs(dy)) == 1 and clip.t[e] - clip.t[f] <= paper.HORIZON_US:
                yield from segments(clip, [f, *tail])


def divergence(gaps):
    (m0, s0), (m1, s1) = ((g.mean(), np.sqrt(g.var() + paper.VARIANCE_FLOOR)) for g in (gaps[:-1], gaps))
    return min(np.log(s1 / s0) + (s0**2 + (m0 - m1) ** 2) / (2 * s1**2) - 0.5, 1)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_what_brute_force_does(random_clip, seed):
    clip = random_clip(seed, n=60, sensor=(4, 3), duration_us=80_000)
    found = paper.characteristic_values(clip.t, paper.predecessors(clip))
    for e in range(len(clip)):
        gaps = [np.diff(clip.t[segment]) for segment in segments(clip, [e])]
        assert found[e] == pytest.approx(divergence(min(gaps, key=np.var)) if gaps else 1)
    assert (found < 1).sum() > 10


def test_steady_motion_has_the_value_zero_from_its_third_event_and_the_stated_weights():
    clip = Clip.from_arrays([0, 1000, 2000, 3000], [0, 1, 2, 3], [0, 0, 1, 1], [1] * 4, (4, 2))
    before = paper.predecessors(clip)
    c = paper.characteristic_values(clip.t, before)
    unary, edges = paper.weights(before, c, kappa=3)
    assert c.tolist() == [1, 1, 0, 0] and unary.tolist() == [-1, -1, 1, 1]
    assert (edges.a.tolist(), edges.b.tolist()) == ([1, 2, 3], [0, 1, 2])
    assert edges.weight == pytest.approx([1, 1 / np.sqrt(2 + 9), 1])


def test_each_polarity_is_cut_apart(simulated):
    clip, _ = simulated(side=32)
    assert (judge(clip.select(clip.p == 1), "paper").signal == judge(clip, "paper").signal[clip.p == 1]).all()


def test_what_is_kept_of_a_falling_pen_is_the_pen(simulated):
    clip, noise = simulated(side=32)
    signal = judge(clip, "paper").signal
    assert noise[signal].mean() < noise.mean() / 3 and signal[~noise].mean() > 0.7
