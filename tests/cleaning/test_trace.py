import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest

import evsynth
from evsynth.camera.pixel import PixelModel
from evsynth.cleaning import denoise, evidence, judge
from evsynth.cleaning.noise import background_rates
from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.events.hot_pixels import heat
from evsynth.simulation.pixel import add_noise, record
from evsynth.simulation.scenes import SCENES


def joined(*clips):
    columns = (np.concatenate([getattr(clip, name) for clip in clips]) for name in "txyp")
    return Clip.from_arrays(*columns, clips[0].sensor)


def resampled(clip, rng):
    """As a generator would give it: Poisson counts, at uniform times within frames of 20 ms."""
    drawn = clip.select(rng.integers(len(clip), size=len(clip)))
    t = drawn.t // 20_000 * 20_000 + rng.integers(20_000, size=len(clip))
    return Clip.from_arrays(t, drawn.x, drawn.y, drawn.p, clip.sensor)


def test_a_pen_stays_and_noise_goes(simulated):
    clip, noise = simulated()
    signal, score = judge(clip)
    assert signal[~noise].mean() > 0.98 and signal[noise].mean() < 0.05
    assert score[signal].min() > -1e-4 and score[~signal].max() < 1e-4
    assert evsynth.denoise(clip) == clip.select(signal)


@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("side", [34, 96])
def test_a_clip_without_noise_stays(simulated, scene, side):
    assert judge(simulated(scene, 0, side, 0.5).clip).signal.mean() >= 0.98


@pytest.mark.parametrize("seed", range(8))
def test_faint_texture_all_over_a_small_sensor_is_not_taken_for_noise(seed):
    rng = np.random.default_rng([11, seed])
    frames = SCENES["camera"](Sensor(34, 34), np.arange(300) * 1.5e-3, rng)
    assert judge(record(frames, 1000, PixelModel().without_noise(), rng).clip).signal.mean() >= 0.98


@pytest.mark.parametrize("n", [2000, 50_000])
def test_noise_alone_goes(random_clip, n):
    assert judge(random_clip(n=n, sensor=(64, 48), duration_us=1_000_000)).signal.mean() < 0.01


@pytest.mark.parametrize("scene", ["shapes", "camera"])
@pytest.mark.parametrize("hz", [1, 10])
def test_the_noise_rate_is_found_under_a_scene(simulated, scene, hz):
    assert background_rates(simulated(scene, hz, 96, 0.5).clip) == pytest.approx([hz / 2] * 2, rel=0.35)


def test_a_hot_pixel_goes_and_vouches_for_no_neighbour(simulated):
    clip, _ = simulated()
    t = np.arange(0, clip.duration_us, 200)
    both = joined(clip, Clip.from_arrays(t, 0 * t + 2, 0 * t + 30, 0 * t + 1, clip.sensor))
    signal, near = judge(both).signal, (both.x < 6) & (abs(both.y - 30) < 4)
    assert ((heat(both) > 0) == ((both.x == 2) & (both.y == 30))).all()
    assert signal[near].sum() <= 2


def test_a_small_blinking_light_is_no_noise():
    t, y, x = np.meshgrid(np.arange(50) * 10_000, np.arange(60, 63), np.arange(60, 63), indexing="ij")
    clip = Clip.from_arrays(t.ravel(), x.ravel(), y.ravel(), t.ravel() // 10_000 % 2, (128, 128))
    assert denoise(clip) == clip


def test_the_clock_and_the_unused_sensor_make_no_difference(simulated):
    clip, _ = simulated()
    moved = replace(clip, t=clip.t + 17 * 10**14, x=clip.x + 500, sensor=Sensor(1280, 720))
    assert np.array_equal(judge(moved).score, judge(clip).score)


def test_a_pause_in_recording_is_not_taken_for_a_quiet_sensor(simulated):
    clip, noise = simulated()
    signal = judge(joined(clip, replace(clip, t=clip.t + 20_000_000))).signal
    assert signal[np.tile(noise, 2)].mean() < 0.06


def test_the_gaps_to_a_pixels_last_and_next_events_are_read_both_ways():
    clip = Clip.from_arrays([0, 992, 992 + 8160], [1] * 3, [1] * 3, [1] * 3, (3, 3))
    (block,) = evidence.describe(clip, np.ones(2), np.zeros(3, np.float32))
    assert block[0, evidence.OWN : evidence.OWN + 2, :3].T.tolist() == [
        [0, 18 - 10],
        [18 - 10, 18 - 13],
        [5, 0],
    ]


@pytest.mark.parametrize("method", ["trace", "paper"])
@pytest.mark.parametrize("n", [0, 1, 2, 65])
@pytest.mark.parametrize(("sensor", "duration_us"), [((1, 1), 1), ((5, 3), 1000), ((300, 1), 10**13)])
def test_tiny_clips_give_typed_results(random_clip, method, n, sensor, duration_us):
    clip = random_clip(n=n, sensor=sensor, duration_us=duration_us)
    (signal, score), kept = judge(clip, method), denoise(clip, method)
    assert (signal.dtype, score.dtype, len(signal)) == (bool, np.float32, n) and np.isfinite(score).all()
    assert (kept.sensor, kept.duration_us, kept.t.dtype) == (clip.sensor, duration_us, np.int64)


def test_an_unknown_method_is_named(random_clip):
    with pytest.raises(UserError, match=r"'median'.*trace, paper"):
        denoise(random_clip(n=0), "median")


def test_threads_give_the_same_result(simulated):
    clips = [simulated(scene).clip for scene in SCENES] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(denoise, clips)) == list(map(denoise, clips))


def test_cleaning_imports_no_torch():
    code = "import sys, evsynth.cleaning; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_digits_that_fill_the_sensor_lose_little_but_added_noise(samples, tmp_path):
    rng = np.random.default_rng(0)
    with ZipFile(samples / "n-mnist-sample.zip") as archive:
        for name in [name for name in archive.namelist() if name.endswith(".bin")][::90]:
            real = evsynth.read(archive.extract(name, tmp_path))
            for clip in (real, resampled(real, rng)):
                assert judge(clip).signal.mean() > 0.95
            noisy, noise = add_noise(real, 5, rng)
            assert judge(noisy).signal[noise].mean() < 0.35
