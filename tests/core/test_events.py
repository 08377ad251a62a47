import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor, joined
from evsynth.events.frames import fit_within, stacked_frames, to_frames
from evsynth.events.patches import active_patches
from evsynth.latent.firing import Pixels


def at(times, duration_us=None):
    zeros = [0] * len(times)
    return Clip.from_arrays(times, zeros, zeros, zeros, (1, 1), duration_us)


def test_sorting_is_stable():
    clip = Clip.from_arrays([10, 30, 20, 20], [0, 1, 2, 3], [0] * 4, [1] * 4, (4, 1))
    assert (clip.t.tolist(), clip.x.tolist(), clip.duration_us) == ([10, 20, 20, 30], [0, 2, 3, 1], 31)


@pytest.mark.parametrize("p", [[True, False], [1, 0], [1, -1], [1.0, 0.0]])
def test_polarity_in_any_convention(p):
    assert Clip.from_arrays([0, 1], [0, 0], [0, 0], p, (1, 1)).p.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"p": [2, 0]}, "Polarity"),
        ({"p": [-1, 0]}, "Polarity"),
        ({"x": [5, 0]}, "off a 5x3 sensor"),
        ({"y": [0, 3]}, "off a 5x3 sensor"),
        ({"t": [0.5, 1]}, "whole numbers"),
        ({"t": [-1, 1]}, "outside"),
        ({"t": [0]}, "one length"),
    ],
)
def test_bad_events_are_refused(change, message):
    with pytest.raises(UserError, match=message):
        Clip.from_arrays(**{"t": [0, 1], "x": [4, 0], "y": [0, 2], "p": [1, 0]} | change, sensor=(5, 3))


def test_width_and_height_never_swap():
    frames = to_frames(Clip.from_arrays([0, 1], [4, 0], [0, 2], [1, 0], (5, 3)), 10)
    assert frames.shape == (1, 2, 3, 5)
    assert frames[0, 1, 0, 4] == frames[0, 0, 2, 0] == 1
    assert fit_within(Sensor(1280, 720), 48) == (48, 27)


@pytest.mark.parametrize(
    ("clip", "step_us", "counts"),
    [
        (at([7]), 1000, [1]),
        (at(range(11)), 4, [4, 4, 3]),
        (at([100_000, 500_000, 900_000], 1_000_000), 200_000, [1, 0, 1, 0, 1]),
        (at([], 30), 10, [0, 0, 0]),
    ],
)
def test_frames_follow_the_duration_and_lose_nothing(clip, step_us, counts):
    assert to_frames(clip, step_us).sum((1, 2, 3)).tolist() == counts


@given(st.integers(0, 99), st.integers(0, 300), st.integers(1000, 200_000), st.integers(1, 5))
def test_stacked_frames_hold_every_event(random_clip, seed, n, step_us, frames):
    assert stacked_frames(random_clip(seed, n), step_us, frames, Sensor(7, 5)).sum() == n


@given(st.integers(1, 99_999))
def test_windows_join_to_the_clip(random_clip, cut):
    clip = random_clip()
    assert joined([clip.window(0, cut), clip.window(cut, clip.duration_us - cut)]) == clip


@pytest.mark.parametrize("regularity", [0.5, 1, 8])
def test_pixels_fire_at_their_rate_with_no_pile_up(regularity):
    rate = np.zeros((40, 2, 30, 50), np.float32)
    rate[:, 1, :, :25], rate[:, 0, :, 25:] = 0.9, 0.02
    folded = rate.reshape(10, 4, 2, 30, 50, 1, 1).transpose(0, 3, 4, 1, 2, 5, 6)
    clip = Pixels(Sensor(50, 30), 1, regularity, np.random.default_rng(0)).fire(folded, 1000)
    assert (np.diff(clip.t) >= 0).all()
    assert ((clip.x < 25) == (clip.p == 1)).all()
    assert clip.p.sum() == pytest.approx(rate[:, 1].sum(), rel=0.03)
    assert (clip.p == 0).sum() == pytest.approx(rate[:, 0].sum(), rel=0.15)
    assert np.bincount(clip.t % 1000 // 100) == pytest.approx(len(clip) / 10, rel=0.1)
    counts = to_frames(clip, 40_000)[0, 1, :, :25]
    assert counts.var() / counts.mean() == pytest.approx(1 / regularity, rel=0.2)


def test_the_patch_filter_keeps_seven_events_in_a_patch_and_window():
    t = [0] * 7 + [0] * 6 + [19_999] * 4 + [20_000] * 4
    x = [7] * 7 + [8] * 6 + [16] * 8
    kept = active_patches(Clip.from_arrays(t, x, [3] * 21, np.arange(21) % 2, (20, 5)))
    assert kept.x.tolist() == [7] * 7
