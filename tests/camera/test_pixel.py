from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest

from evsynth.camera.pixel import DARK, PixelModel
from evsynth.events.clip import Clip, Sensor
from evsynth.simulation.pixel import add_noise, expose, record
from evsynth.simulation.scenes import SCENES

IDEAL = PixelModel(0.2, 0.25, mismatch=0, bandwidth_hz=1e9, refractory_us=0).without_noise()


def film(log_light, model, step_us=1000, shape=(1, 1), seed=0):
    """Record a blank wall whose log intensity takes the given values."""
    frames = (np.full(shape, np.exp(level) - DARK) for level in log_light)
    return record(frames, step_us, model, np.random.default_rng(seed))


def test_a_ramp_fires_at_each_threshold_of_its_polarity():
    up, _ = film(np.linspace(-2, -0.9, 12), IDEAL)
    down, _ = film(np.linspace(-0.9, -2, 12), IDEAL)
    assert up.t == pytest.approx([2000, 4000, 6000, 8000, 10_000], abs=1) and up.p.all()
    assert down.t == pytest.approx([2500, 5000, 7500, 10_000], abs=1) and not down.p.any()


def test_crossings_within_one_step_are_timed_apart():
    clip, _ = film([-2, -1.1], IDEAL, step_us=900)
    assert clip.t == pytest.approx([200, 400, 600, 800], abs=1)


def test_the_refractory_period_spaces_events_and_loses_the_change_meanwhile():
    clip, _ = film(np.linspace(-2, -0.9, 12), replace(IDEAL, refractory_us=1500))
    assert clip.t == pytest.approx([2000, 5500, 9000], abs=1)


def test_a_slow_photoreceptor_answers_late_and_later_in_the_dark():
    model = replace(IDEAL, bandwidth_hz=20)
    bright, dark = (film([level - 0.3] + [level] * 999, model, step_us=100).clip for level in (0, -3))
    assert bright.t == pytest.approx([np.log(3) / (2 * np.pi * 20) * 1e6], rel=0.02)
    assert dark.t[0] > 5 * bright.t[0]


def test_thresholds_differ_by_pixel_and_nothing_piles_up_at_frame_times():
    clip, noise = film(np.linspace(-4, 0, 41), replace(IDEAL, mismatch=0.2), shape=(30, 40))
    counts = np.bincount(clip.y * 40 + clip.x)
    assert counts.std() / counts.mean() == pytest.approx(0.2, abs=0.03)
    assert np.bincount(clip.t % 1000 // 100) == pytest.approx(len(clip) / 10, rel=0.1)
    assert clip.sensor == Sensor(40, 30) and not noise.any()


@pytest.mark.parametrize(("kind", "on_share"), [("shot_hz", 0.5), ("leak_hz", 1)])
def test_steady_light_gives_only_noise_at_the_stated_rate_from_the_start(kind, on_share):
    clip, noise = film([-1] * 101, replace(PixelModel().without_noise(), **{kind: 3}), 10_000, (50, 50))
    assert noise.all() and clip.p.mean() == pytest.approx(on_share, abs=0.03)
    assert np.bincount(clip.t // 200_000) == pytest.approx(3 * 2500 / 5, rel=0.1)


def test_hot_pixels_are_few_and_loud():
    clip, noise = film([-1] * 51, replace(IDEAL, hot_share=0.02, hot_hz=200), 10_000, (50, 50))
    counts = np.bincount(clip.y * 50 + clip.x)
    assert noise.all() and 30 < (counts > 0).sum() < 70
    assert counts[counts > 0].mean() == pytest.approx(100, rel=0.2)


def test_a_change_of_light_on_a_leaking_pixel_is_signal():
    clip, noise = film(np.linspace(-3, 0, 31), replace(IDEAL, leak_hz=1), shape=(10, 10))
    assert len(clip) >= 1400 and not noise.any()


def test_frames_are_taken_as_a_stream():
    endless = (np.full((2, 3), 0.1 + 0.5 * (k % 2)) for k in count())
    steps = list(islice(expose(endless, 1000, IDEAL, np.random.default_rng(0)), 3))
    assert [set(step.clip.t // 5000) for step in steps] == [{0}, {1}, {2}]


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        ([np.ones((2, 2))], "two frames"),
        ([np.ones((2, 2)), np.ones((2, 3))], "shape"),
        ([np.ones((2, 2)), np.full((2, 2), np.nan)], "finite"),
    ],
)
def test_bad_frames_are_refused(frames, cause):
    with pytest.raises(ValueError, match=cause):
        record(frames, 1000, IDEAL, np.random.default_rng(0))


def test_added_noise_is_marked_and_leaves_the_clip_as_it_was(random_clip):
    clip = random_clip()
    noisy, noise = add_noise(clip, 100, np.random.default_rng(1))
    assert noisy.select(~noise) == clip and (np.diff(noisy.t) >= 0).all()
    assert noise.sum() == pytest.approx(100 * 20 * 12 * 0.1, rel=0.1)


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_gives_a_valid_clip_that_its_seed_decides(scene):
    def take(seed):
        rng = np.random.default_rng(seed)
        return record(SCENES[scene](Sensor(48, 34), np.arange(101) * 2e-3, rng), 2000, PixelModel(), rng)

    clip, noise = take(0)
    assert clip == Clip.from_arrays(clip.t, clip.x, clip.y, clip.p, (48, 34), 200_000)
    assert (~noise).sum() > 100 and clip == take(0).clip and clip != take(1).clip
