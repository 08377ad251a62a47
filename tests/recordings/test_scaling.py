import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evsynth import Clip, Sensor
from evsynth.events.scaling import growth, scale

sensors = st.builds(Sensor, st.integers(1, 60), st.integers(1, 60))


def counts(clip):
    return np.histogram2d(clip.y, clip.x, [np.arange(side + 1) for side in clip.sensor[::-1]])[0]


def test_the_same_size_changes_nothing(random_clip):
    clip = random_clip()
    assert scale(clip, clip.sensor) is clip


@pytest.mark.parametrize("old, new", [((40, 20), (10, 5)), ((35, 21), (15, 9)), ((10, 6), (25, 15))])
def test_every_pixel_keeps_its_rate_whatever_the_ratio(random_clip, old, new):
    clip = scale(random_clip(n=500 * old[0] * old[1], sensor=old), Sensor(*new))
    assert np.abs(counts(clip) - 500).max() < 4.5 * 500**0.5
    assert clip.p.mean() == pytest.approx(0.5, abs=0.02)


def test_regular_events_are_thinned_like_any_other():
    t = np.arange(64_000) * 1024
    clip = Clip.from_arrays(t, t * 0, t * 0, t * 0, (16, 16))
    assert len(scale(clip, Sensor(2, 2))) == pytest.approx(1000, rel=0.15)


def test_the_aspect_ratio_stays_and_the_picture_is_centred(random_clip):
    clip = scale(random_clip(n=50_000, sensor=(64, 36)), Sensor(16, 17))
    assert (clip.x.min(), clip.x.max(), clip.y.min(), clip.y.max()) == (0, 15, 4, 12)


def test_a_pixel_grows_into_a_block():
    clip = scale(Clip.from_arrays([7], [4], [0], [1], (5, 3)), Sensor(10, 6))
    assert clip.events.tolist() == [(7, 8, 0, 1), (7, 9, 0, 1), (7, 8, 1, 1), (7, 9, 1, 1)]


@given(sensors, sensors, st.sampled_from([0, 1, 200]))
def test_the_result_is_a_valid_clip_and_the_same_in_parts(random_clip, old, new, n):
    clip = random_clip(n=n, sensor=old)
    whole = scale(clip, new)
    assert whole == Clip.from_arrays(whole.t, whole.x, whole.y, whole.p, new, clip.duration_us)
    assert len(whole) <= n * growth(old, new)
    parts = [scale(clip.select(part), new).events for part in (slice(70), slice(70, None))]
    assert np.array_equal(np.concatenate(parts), whole.events)
