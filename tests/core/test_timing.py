import numpy as np
import pytest

from evsynth.events.clip import Clip
from evsynth.events.noise import add_noise
from evsynth.events.timing import fit_intervals, intervals, noise_hz, quietened, retimed
from evsynth.quality.verdict import verdict


def bursts(gap, seed):
    """Each pixel of a 20×20 patch fires six times, at a moment of its own and at intervals from `gap`."""
    rng = np.random.default_rng(seed)
    t = rng.integers(200_000, 700_000, (400, 1)) + gap(rng, (400, 6)).cumsum(1).astype(int)
    y, x = np.divmod(np.arange(400).repeat(6), 20)
    return Clip.from_arrays(t.ravel(), x, y, np.ones_like(x), (64, 64), 1_000_000)


def test_intervals_are_between_one_pixels_events():
    clip = Clip.from_arrays([0, 5, 7, 20, 21], [4, 0, 4, 0, 4], [0, 2, 0, 2, 0], [1, 0, 0, 0, 1], (5, 3))
    assert intervals(clip).tolist() == [7, 15, 14]


def test_a_fitted_map_brings_a_refractory_period_and_keeps_each_burst_in_its_place():
    def poisson(seed):
        return bursts(lambda rng, shape: rng.exponential(4000, shape), seed)

    real = bursts(lambda rng, shape: 2000 + rng.exponential(1000, shape), 0)
    clip = poisson(1)
    moved = retimed(clip, fit_intervals([poisson(2)], [real], 100_000))
    levels = [0.01, 0.1, 0.5, 0.9]
    assert np.quantile(intervals(moved), levels) == pytest.approx(
        np.quantile(intervals(real), levels), rel=0.08
    )
    assert len(moved) == len(clip) and (np.diff(moved.t) >= 0).all()
    means = [np.bincount(20 * own.y + own.x, own.t) / 6 for own in (clip, moved)]
    assert np.abs(means[0] - means[1]).max() <= 1


def test_an_endless_burst_does_not_drift():
    t = np.arange(0, 10_000_000, 5000)
    clip = Clip.from_arrays(t, 0 * t, 0 * t, 0 * t, (1, 1))
    moved = retimed(clip, [[0, 5000, 100_000], [0, 2500, 100_000]])
    assert np.abs(moved.t - t).max() < 50_000


def test_too_few_intervals_fit_nothing_and_an_empty_clip_stays_empty(random_clip):
    empty = random_clip(n=0)
    assert fit_intervals([random_clip(n=30)], [empty], 100_000) is None
    assert retimed(empty, [[0, 100], [0, 100]]) == empty
    assert noise_hz(empty) == 0


@pytest.mark.parametrize("hz", [0.3, 2.0])
def test_noise_is_measured_beside_a_busy_patch_and_can_be_lowered_or_raised(hz):
    rng = np.random.default_rng(0)
    signal = bursts(lambda rng, shape: rng.exponential(500, shape), 0)
    noisy = add_noise(signal, hz, rng)
    assert noise_hz(signal) == 0
    assert noise_hz(noisy) == pytest.approx(hz, rel=0.1)
    assert quietened(noisy, 3 * hz, rng) == (noisy, pytest.approx(2 * hz, rel=0.1))
    lowered, lacking = quietened(noisy, hz / 2, rng)
    assert (noise_hz(lowered), lacking) == (pytest.approx(hz / 2, rel=0.15), 0)
    assert set(signal.events.tolist()) <= set(lowered.events.tolist())


@pytest.mark.parametrize(
    ("clips", "wins", "losses", "expected"),
    [
        (100, 5, 0, "helps"),
        (100, 4, 0, "too few test clips to tell"),
        (100, 0, 0, "does not help"),
        (20, 0, 0, "too few test clips to tell"),
        (30, 0, 6, "does not help"),
        (1000, 22, 20, "does not help"),
        (0, 0, 0, "too few test clips to tell"),
    ],
)
def test_the_verdict(clips, wins, losses, expected):
    rest = [True] * (clips - wins - losses)
    assert (
        verdict([False] * wins + [True] * losses + rest, [True] * wins + [False] * losses + rest) == expected
    )
