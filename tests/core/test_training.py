import pytest
import torch
from torch import nn

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.events.frames import stacked_frames
from evsynth.models import device
from evsynth.models.codec import PoissonCodec
from evsynth.settings.networks import CodecSpec
from evsynth.settings.schema import Augmentation, AutoencoderTraining
from evsynth.training import loop
from evsynth.training.augment import packed, random_warps, unpacked, warped, with_noise
from evsynth.training.autoencoder import train_codec
from evsynth.training.latents import UNWARPED
from evsynth.training.loop import Run, train
from evsynth.training.muon import _orthogonal
from evsynth.training.phase import Phase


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
    return network, train(network, phases, Run(7, checkpoint)), len(calls)


def test_phases_run_in_order_and_learn(tmp_path):
    network, curve, _ = fit(tmp_path / "checkpoint")
    assert network(torch.tensor([[2.0]])).item() == pytest.approx(6, abs=0.3)
    assert [(point.step, point.phase) for point in (curve[39], curve[-1])] == [(80, "in"), (160, "out")]


@pytest.mark.parametrize("interrupt_at", [30, 81, 131])
@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, interrupt_at, optimiser):
    options = {"optimiser": optimiser, "width": 32, "learning_rate": 0.01}
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole, whole_curve, _ = fit(tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", interrupt_at, **options)
    resumed, curve, steps = fit(tmp_path / "broken", **options)
    assert steps <= 160 - interrupt_at + 2
    assert curve == whole_curve
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_a_loss_that_is_no_number_stops_training(tmp_path):
    with pytest.raises(UserError, match="The in loss is nan"):
        fit(tmp_path / "checkpoint", scale=float("nan"))
    assert not (tmp_path / "checkpoint").exists()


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
    values = u.mT @ _orthogonal(x) @ v.mT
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
    assert warped(counts, random_warps(200, size, UNWARPED, cpu)).equal(counts)
    moved = warped(counts, random_warps(200, size, Augmentation(), cpu))
    assert not moved[..., 16:].any() and not moved.equal(counts)
    assert float(moved.sum()) == pytest.approx(float(counts.sum()), rel=0.1)


def test_noise_follows_each_spans_level():
    torch.manual_seed(0)
    noisy = with_noise(torch.zeros(3, 8, 20, 20), torch.tensor([-0.1, 0.5, 1]), 2000.5)
    assert noisy.sum((1, 2, 3)).tolist() == pytest.approx([0, 1000, 2000], rel=0.08)
