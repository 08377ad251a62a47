"""Files that a release wrote, which every later one must open. They are never written again."""

import json
from pathlib import Path

import pytest
import torch

import evsynth
from evsynth.models.reader import Tokens
from evsynth.models.store import Model

FORMAT_1 = Path(__file__).with_name("format-1")


@torch.no_grad()
def outputs():
    """What each network, with its random weights, makes of a fixed input."""
    model, clip = Model(FORMAT_1 / "model"), evsynth.open(FORMAT_1 / "dataset").clip(0)
    states, mask = torch.arange(24.0).sin().view(1, 3, 8), torch.tensor([[True, True, False]])
    latents = model.codec.encode([clip])
    condition = model.denoiser.condition(torch.tensor([1]), torch.empty(1, 0), Tokens(states, mask))
    velocity = model.denoiser(
        latents[None, :2], torch.tensor([0.3]), condition, torch.tensor([[True, False]])
    )
    return {
        "latents": latents.flatten().tolist(),
        "log_rate": model.codec.log_rate(latents).flatten()[::97].tolist(),
        "reader": model.reader(states, mask).flatten().tolist(),
        "velocity": velocity.flatten().tolist(),
        "classifier": model.classifier.probabilities(clip).tolist(),
    }


def test_a_dataset_of_format_1():
    dataset = evsynth.open(FORMAT_1 / "dataset")
    assert (dataset.classes, list(dataset.targets)) == (["left", "right"], [0, 1, 1])
    for index, n in enumerate([70, 0, 5]):
        assert dataset.clip(index).events.tolist() == [(700 * i, i % 12, 3 * i % 8, i % 2) for i in range(n)]


def test_a_model_of_format_1_computes_what_it_did():
    expected = json.loads((FORMAT_1 / "outputs.json").read_text())
    for name, values in outputs().items():
        assert values == pytest.approx(expected[name], abs=1e-3), name
