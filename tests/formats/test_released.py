"""Files as commit 3f6d6fc writes them, which every later release must open. They are never written again.

The models have random weights, and `outputs.json` holds what that commit made of them.
"""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import torch

import evsynth
from evsynth.formats.dataset import Dataset
from evsynth.formats.verify import faults
from evsynth.latent.model import Model

FORMAT_1 = Path(__file__).with_name("format-1")


@torch.no_grad()
def outputs(model):
    clip = evsynth.open(FORMAT_1 / "dataset").clip(0)
    states, mask = torch.arange(24.0).sin().view(1, 3, 8), torch.tensor([[True, True, False]])
    latents = model.codec.encode([clip])
    if model.denoiser.spec.name == "unet":
        denoised = model.denoiser(latents[:1], torch.tensor([300]), states[..., :4])
    else:
        condition = model.denoiser.condition(torch.tensor([1]), torch.tensor([[2]]))
        denoised = model.denoiser(
            latents[None, :2], torch.tensor([0.3]), condition, torch.tensor([[True, False]])
        )
    return {
        "latents": latents,
        "decoded": model.codec.passed_through(clip.window(0, model.codec.span_us))[1].flatten()[::13],
        "reader": model.reader(states, mask),
        "denoised": denoised,
        "classifier": model.classifier.probabilities(clip),
    }


def test_a_dataset_of_format_1():
    dataset = evsynth.open(FORMAT_1 / "dataset")
    assert (dataset.classes, list(dataset.targets)) == (["left", "right"], [0, 1, 1])
    assert dataset.rows == pq.read_table(FORMAT_1 / "dataset/manifest.parquet").to_pylist()
    for index, n in enumerate([70, 0, 5]):
        assert dataset.clip(index).events.tolist() == [(700 * i, i % 12, 3 * i % 8, i % 2) for i in range(n)]
    assert not list(faults(Dataset(FORMAT_1 / "dataset")))


@pytest.mark.parametrize(
    ("kind", "fitted"),
    [
        (
            "small",
            {"regularity": 2, "intervals": [[0, 5000, 20_000], [0, 4000, 20_000]], "noise_hz": [0.5, 1]},
        ),
        ("grid", {"regularity": 1, "intervals": None, "noise_hz": None}),
        ("paper", {"clock": [0, 0.25, 1]}),
    ],
)
def test_a_model_of_format_1_computes_what_it_did(kind, fitted):
    model, expected = Model(FORMAT_1 / kind), json.loads((FORMAT_1 / "outputs.json").read_text())[kind]
    for name, values in outputs(model).items():
        assert values.flatten().tolist() == pytest.approx(expected[name], abs=1e-3), name
    assert {name: getattr(model.codec, name) for name in fitted} == fitted
