import pytest
import torch
from torch import nn

from evsynth.errors import UserError
from evsynth.models.codec import PoissonCodec
from evsynth.settings.schema import Augmentation, Optimisation
from evsynth.training import loop
from evsynth.training.autoencoder import train_codec
from evsynth.training.loop import Phase, Run, train


def fit(checkpoint, interrupt_at=None, learning_rate=0.1, scale=1.0):
    """Learn y = 3x in two phases, each of which may change one of two layers."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(1, 4), nn.Dropout(0.01), nn.Linear(4, 1))
    calls = []

    def batches(rng):
        calls.append(None)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        return [torch.from_numpy(rng.standard_normal((16, 1), "f"))]

    def loss(x):
        return (network(x) - 3 * x).square().mean() * scale

    phases = [
        Phase(name, network[i], batches, loss, 80, learning_rate) for name, i in [("in", 0), ("out", 2)]
    ]
    return network, train(network, phases, Run(7, checkpoint)), len(calls)


def test_phases_run_in_order_and_learn(tmp_path):
    network, curve, _ = fit(tmp_path / "checkpoint")
    assert network(torch.tensor([[2.0]])).item() == pytest.approx(6, abs=0.3)
    assert [(point.step, point.phase) for point in (curve[39], curve[-1])] == [(80, "in"), (160, "out")]


@pytest.mark.parametrize("interrupt_at", [30, 81, 131])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, monkeypatch, interrupt_at):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    whole, whole_curve, _ = fit(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", interrupt_at)
    resumed, curve, steps = fit(tmp_path / "broken")
    assert steps <= 160 - interrupt_at + 2
    assert curve == whole_curve
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))


def test_a_loss_that_is_no_number_stops_training(tmp_path):
    with pytest.raises(UserError, match="The in loss is nan"):
        fit(tmp_path / "checkpoint", scale=float("nan"))
    assert not (tmp_path / "checkpoint").exists()


def test_training_in_bfloat16(bars, model, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "has_bf16", lambda device: True)
    codec = PoissonCodec(model.codec.spec, model.sensor)
    settings = Optimisation(steps=30, batch_size=4, learning_rate=0.01)
    curve = train_codec(codec, bars, settings, Augmentation(), Run(0, tmp_path / "checkpoint"))
    assert curve[-1].validation_loss < curve[0].validation_loss
