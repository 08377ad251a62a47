import tracemalloc
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
import torch
from torch import nn

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.events.frames import stacked_frames
from evsynth.formats.dataset import Dataset, write_dataset, write_manifest
from evsynth.formats.rows import Row
from evsynth.formats.shards import write_shard
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.settings import AutoencoderTraining, CodecSpec
from evsynth.latent.training.codec import train_codec
from evsynth.quality.classifier import Classifier
from evsynth.quality.classifier_training import train_classifier
from evsynth.quality.measures import accuracy
from evsynth.quality.settings import ClassifierFit, ClassifierSpec
from evsynth.training import device
from evsynth.training.augment import packed, unpacked, with_noise
from evsynth.training.clips import ClipPool, draw_evenly
from evsynth.training.loop import Run, train
from evsynth.training.muon import _orthogonal
from evsynth.training.phase import Phase
from evsynth.training.settings import Augmentation
from evsynth.training.warps import random_warps, warped


def fit(checkpoint, interrupt_at=None, learning_rate=0.1, scale=1.0, optimiser="adamw", width=4):
    """Learn y = 3x in two phases, each of which may change one of two layers."""
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Sequential(nn.Linear(1, width), nn.Linear(width, width)), nn.Dropout(0.01), nn.Linear(width, 1)
    )
    calls = []

    def batches(rng):
        calls.append(None)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        return [torch.from_numpy(rng.standard_normal((16, 1), "f"))]

    def loss(x):
        return (network(x) - 3 * x).square().mean() * scale

    phases = [
        Phase(name, network[i], batches, loss, 80, learning_rate, optimiser=optimiser)
        for name, i in [("in", 0), ("out", 2)]
    ]
    return network, train(network, phases, Run(7, checkpoint, 0)), len(calls)


def test_phases_run_in_order_and_learn(tmp_path):
    network, curve, _ = fit(tmp_path / "checkpoint")
    assert network(torch.tensor([[2.0]])).item() == pytest.approx(6, abs=0.3)
    assert [(point.step, point.phase) for point in (curve[39], curve[-1])] == [(80, "in"), (160, "out")]


@pytest.mark.parametrize("interrupt_at", [30, 81, 131])
@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, interrupt_at, optimiser):
    options = {"optimiser": optimiser, "width": 32, "learning_rate": 0.01}
    whole, whole_curve, _ = fit(tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", interrupt_at, **options)
    resumed, curve, steps = fit(tmp_path / "broken", **options)
    assert steps <= 160 - interrupt_at + 2
    assert curve == whole_curve
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_on_two_threads_a_resumed_classifier_ends_as_an_unbroken_one(bars, tmp_path, two_threads):
    def trained(checkpoint, interrupt_at=None):
        torch.manual_seed(0)
        classifier, calls = Classifier(ClassifierSpec(width=16), Sensor(24, 14), bars.classes), []

        def count(*_):
            calls.append(torch.get_num_threads())
            if len(calls) == interrupt_at:
                raise KeyboardInterrupt

        classifier.register_forward_hook(count)
        settings = ClassifierFit(steps=4, batch_size=4, optimiser="muon")
        train_classifier(classifier, [bars], settings, Augmentation(), Run(0, tmp_path / checkpoint, 0))
        return classifier.state_dict().values(), calls

    with pytest.raises(KeyboardInterrupt):
        trained("broken", 5)
    (whole, all_calls), (resumed, calls) = trained("whole"), trained("broken")
    assert (all_calls, calls) == ([2] * 8, [2] * 4) and all(map(torch.equal, whole, resumed))


def test_a_loss_that_is_no_number_stops_training(tmp_path):
    with pytest.raises(UserError, match="The in loss is nan"):
        fit(tmp_path / "checkpoint", scale=float("nan"))
    assert not (tmp_path / "checkpoint").exists()


def test_a_torn_checkpoint_is_no_checkpoint(tmp_path):
    (tmp_path / "torn").write_bytes(b"")
    assert fit(tmp_path / "torn")[1] == fit(tmp_path / "none")[1]


@pytest.mark.parametrize(
    ("base_rate", "values", "message"),
    [
        (-30, {"steps": 1}, "next to no events"),
        (-3, {"steps": 60, "learning_rate": 1.0}, "the same events for every clip"),
        (-3, {"steps": 200, "divergence_weight": 1000.0}, "the same events for every clip"),
    ],
)
def test_a_collapsed_decoder_stops_training(bars, tmp_path, base_rate, values, message):
    torch.manual_seed(0)
    codec, settings = (
        PoissonCodec(CodecSpec(width=4), Sensor(24, 14)),
        AutoencoderTraining(batch_size=8, **values),
    )
    codec.log_base_rate.data.fill_(base_rate)
    with pytest.raises(UserError, match=f"collapsed: it gives {message}"):
        train_codec(codec, bars, settings, Augmentation(), Run(0, tmp_path / "checkpoint"))


def test_training_in_bfloat16(bars, model, tmp_path, monkeypatch):
    monkeypatch.setattr(device, "has_bf16", lambda _: True)
    codec = PoissonCodec(model.codec.spec, model.sensor)
    settings = AutoencoderTraining(steps=30, batch_size=4, learning_rate=0.01)
    curve = train_codec(codec, bars, settings, Augmentation(), Run(0, tmp_path / "checkpoint"))
    assert curve[-1].validation_loss < curve[0].validation_loss


@pytest.mark.parametrize("shape", [(2, 30, 70), (1, 70, 30)])
def test_muon_evens_out_a_matrix_and_keeps_its_directions(shape):
    x = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, -1, shape[2])
    u, _, v = torch.linalg.svd(x, full_matrices=False)
    values = u.mT @ _orthogonal(x).float() @ v.mT
    assert (values - torch.eye(30)).abs().max() < 0.35


def test_packed_clips_unpack_to_their_frames(random_clip):
    spec, clips = CodecSpec(), [random_clip(0, duration_us=200_000), random_clip(n=0), random_clip(1)]
    places, spans = packed(clips, spec, Sensor(10, 6))
    frames = [torch.from_numpy(stacked_frames(clip, 25_000, 4, Sensor(10, 6))) for clip in clips]
    assert spans.tolist() == [2, 1, 1]
    assert unpacked(places, 4, spec, Sensor(10, 6)).equal(torch.cat(frames))


def test_a_warp_of_nothing_changes_nothing_and_none_mirrors():
    torch.manual_seed(0)
    counts, size, cpu = torch.zeros(200, 1, 21, 32), Sensor(32, 21), torch.device("cpu")
    counts[..., 7:14, 4:7] = 1
    assert warped(counts, random_warps(200, size, Augmentation().scaled(0), cpu)).equal(counts)
    moved = warped(counts, random_warps(200, size, Augmentation(), cpu))
    assert not moved[..., 16:].any() and not moved.equal(counts)
    assert float(moved.sum()) == pytest.approx(float(counts.sum()), rel=0.1)


def test_noise_follows_each_spans_level():
    torch.manual_seed(0)
    noisy = with_noise(torch.zeros(3, 8, 20, 20), torch.tensor([-0.1, 0.5, 1]), 2000.5)
    assert noisy.sum((1, 2, 3)).tolist() == pytest.approx([0, 1000, 2000], rel=0.08)


def test_a_faster_excerpt_holds_the_same_events_sooner(bars):
    pool = ClipPool(bars, "train")
    plain, fast = (
        pool.excerpt(pool.rows[0], np.random.default_rng(0), 600_000, 1, speed) for speed in (1, 1.25)
    )
    assert fast.duration_us == 600_000 and np.array_equal(fast.x, plain.x)
    assert np.abs(fast.t - plain.t / 1.25).max() < 1


@pytest.mark.parametrize(("sensor", "duration_us"), [((256, 257), 2**31 - 1), ((1280, 720), 2**31 + 5)])
def test_a_clip_comes_out_of_memory_as_it_went_in(random_clip, tmp_path, sensor, duration_us):
    clip = random_clip(n=5000, sensor=sensor, duration_us=duration_us)
    write_dataset(tmp_path, [(clip, Row(label=0))], ["a"], {})
    [(held, row)] = pool = ClipPool(Dataset(tmp_path), "train")
    excerpt = pool.excerpt(row, np.random.default_rng(0), duration_us + 10**6, 1)
    assert held == clip and excerpt == clip.window(0, duration_us + 10**6)
    assert (excerpt.t.dtype, excerpt.x.dtype, held.y.dtype) == (np.int64, np.int16, np.int16)


def test_a_small_dataset_fills_as_much_of_a_batch_as_a_large_one(bars):
    pools = [ClipPool(bars, "pretrain"), ClipPool(bars, "train")]
    splits = [row.split for _, row in draw_evenly(pools, np.random.default_rng(0), 8)]
    assert splits == ["pretrain"] * 4 + ["train"] * 4


def test_a_classifier_learns_from_blended_and_time_warped_clips(bars, tmp_path):
    torch.manual_seed(0)
    classifier = Classifier(ClassifierSpec(width=4), Sensor(24, 14), bars.classes)
    settings, changes = ClassifierFit(steps=120, learning_rate=0.01), Augmentation(mixing=1.0, time_warp=0.3)
    curve = train_classifier(classifier, [bars], settings, changes, Run(0, tmp_path / "checkpoint"))
    assert accuracy(classifier, bars, bars.split("validation")) >= 0.95
    # Blended labels cannot be fitted as closely as whole ones.
    assert curve[-1].loss > curve[-1].validation_loss + 0.1


def test_training_streams_the_full_gesture_sets_worth_of_busy_clips(random_clip, tmp_path, request):
    """1,342 clips of 200,000 events a second, which would fill 21 GB. They share one file."""
    [stored] = write_shard(
        tmp_path, "0", [(random_clip(0, 1_200_000, (128, 128), 6_000_000), Row(clip_id=0))]
    )
    rows = [replace(stored, clip_id=n, label=n % 10) for n in range(1342)]
    write_manifest(tmp_path, rows, list("0123456789"), {})
    classifier, held = Classifier(ClassifierSpec(width=4), Sensor(128, 128), "0123456789"), []
    classifier.register_forward_hook(
        lambda *_: held.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
    )
    settings = ClassifierFit(steps=12, batch_size=8)
    tracemalloc.start()
    request.addfinalizer(tracemalloc.stop)
    train_classifier(
        classifier, [Dataset(tmp_path)], settings, Augmentation(), Run(0, tmp_path / "checkpoint")
    )
    assert len(held) == 12 and max(held) < 2**30 and held[-1] < 1.2 * held[0]
