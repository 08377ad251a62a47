"""The paper's parts, against values that are worked out from its text and equations."""

import numpy as np
import pytest
import torch
from torch import nn

from evsynth.events.clip import Clip, Sensor
from evsynth.events.patches import active_patches
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.latent.paper import ddim
from evsynth.latent.paper.autoencoder_training import growth
from evsynth.latent.paper.loss import channel_weights, population_loss, population_scale, warmed_up
from evsynth.latent.paper.recipes import paper
from evsynth.latent.paper.settings import UNetSpec
from evsynth.latent.paper.unet import UNet
from evsynth.latent.paper.voxel_grids import bernoulli_events, fit_clock, voxel_grids
from evsynth.latent.parts import new_classifier, new_codec
from evsynth.latent.reconstruction import f1_scores
from evsynth.latent.settings import Sampling
from evsynth.quality.classifier import pooled
from evsynth.training.loop import Run, train
from evsynth.workspace.configuration import resolve

SENSOR = Sensor(128, 128)
PUBLISHED = resolve(paper(SENSOR, 6_000_000), "the recipe")


def count(network, kind=None):
    if kind:
        return sum(isinstance(layer, kind) for layer in network.modules())
    return sum(parameter.numel() for parameter in network.parameters())


def test_a_patch_needs_seven_events_within_20_ms():
    # Seven in one patch; seven across a patch's edge; seven across a window's end.
    t = [*range(7), *range(7), *range(19_997, 20_004)]
    x = [*range(7), *range(4, 11), *[20] * 7]
    clip = Clip.from_arrays(t, x, [0] * 7 + [8] * 14, [0, 1, 0] * 7, (32, 32))
    assert active_patches(clip).events.tolist() == [(n, n, 0, n % 3 == 1) for n in range(7)]


def test_a_grid_holds_a_fixed_count_in_bins_of_its_own_time():
    t = [100, 110, 150, 200, 1000, 1001, 1002, 9000, 9500]
    clip = Clip.from_arrays(
        t, [4, 4, 0, 0, 1, 1, 1, 1, 2], [0] * 8 + [2], [1, 1, 0, 1, 0, 0, 0, 0, 1], (5, 3)
    )
    grids = voxel_grids(clip, 4, 2, Sensor(5, 3))
    assert grids.sum((2, 3)).tolist() == [[0, 1, 2, 1], [3, 1, 0, 0], [0, 0, 1, 0]]
    assert (grids[0, 2, 0, 4], grids[1, 0, 0, 1], grids[2, 2, 2, 2]) == (2, 3, 1)
    assert voxel_grids(clip, 9, 1, Sensor(3, 2), halvings=1)[0, 1].tolist() == [[1, 0, 2], [0, 1, 0]]
    assert voxel_grids(clip.select(slice(0)), 4, 1, Sensor(5, 3)).shape == (1, 2, 3, 5)


@pytest.mark.parametrize(
    ("side", "epoch", "filled"),
    [(128, 1, 128), (128, 2, 112), (128, 6, 48), (128, 7, 0), (32, 3, 24), (8, 2, 6), (8, 5, 0), (8, 6, 0)],
)
def test_the_warm_up_fills_a_shrinking_square_with_the_batchs_maximum(side, epoch, filled):
    x = torch.full((2, 2, side, side), 0.25)
    x[1, 0, 0, 0] = 3
    border = (side - filled) // 2
    expected = torch.nn.functional.pad(torch.full((filled, filled), 3.0), [border] * 4, value=0.25)
    assert warmed_up(x, epoch, (128 // side).bit_length() - 1)[0, 1].equal(expected)


def test_the_loss():
    x = torch.tensor([[[[1.0, 1], [1, 0]], [[1, 0], [0, 0]]]])
    x_hat = torch.tensor([[[[0.9, 0.2], [0.1, 0]], [[1, 0.6], [0.8, 0]]]])
    # Two events too few: 1 + 0.001 · (−199) · (−2). Two too many: 1 + 0.001 · 1 · 2.
    assert population_scale(x, x_hat)[0].tolist() == pytest.approx([1.398, 1.002])
    assert population_scale(x, x).tolist() == [[1, 1]]
    assert channel_weights(x).tolist() == [[0.25, 0.75]]
    assert channel_weights(x * torch.tensor([1, 0])[:, None, None])[0].tolist() == pytest.approx([0.1, 1])
    assert float(population_loss(x, x_hat)) == pytest.approx(1.46 / 4 * 1.398 * 0.25 + 1 / 4 * 1.002 * 0.75)


def test_f1():
    real, drawn = np.array([[1, 1, 1, 0, 0, 0, 0, 0], [1, 0, 0, 1, 0, 0, 0, 0]], bool)
    assert f1_scores([(real, drawn)]) == pytest.approx({"f1": 2 / (2 + 1 + 2), "f1_all_on": 6 / (6 + 5)})


@pytest.mark.parametrize(("boost", "shares"), [(1, [0.1, 0.4]), (3, [0.3, 1])])
def test_bernoulli_sampling_and_its_clock(boost, shares):
    chances = np.zeros((2, 4, 60, 100), np.float32)
    chances[0, 1], chances[1, 2] = 0.1, 0.4
    clip = bernoulli_events(chances, boost, [0, 1], 1_000_000, np.random.default_rng(0))
    assert np.bincount(clip.p) / 6000 == pytest.approx(shares, abs=0.02)
    # The first frame has a fifth of the chances, and so of the time. Its events are in its second bin.
    spans = [[clip.t[clip.p == p].min(), clip.t[clip.p == p].max()] for p in (0, 1)]
    assert np.array(spans) == pytest.approx(np.array([[1e5, 2e5], [2e5, 6e5]]), abs=2000)


def test_the_clock_puts_events_where_the_training_clips_have_theirs(random_clip):
    late = random_clip(n=5000).window(-100_000, 200_000)
    clip = bernoulli_events(
        np.ones((3, 2, 12, 20), np.float32), 1, fit_clock([late]), 1000, np.random.default_rng(0)
    )
    assert np.quantile(clip.t, [0, 0.5, 1]) == pytest.approx([500, 750, 1000], abs=15)


def test_guidance():
    class Constant(UNet):
        def forward(self, z, level, states):
            seen.append(z)
            return torch.full_like(z, 0.01 if states.any() else 0.02)

    seen, unet = [], Constant(UNetSpec(name="unet", widths=[8]), (2, 2), 4)
    [[x]] = ddim.latents(
        unet, Sampling(steps=1, guidance=7.5), torch.ones(1, 77, 4), [np.random.default_rng(0)], 1
    )
    gamma, sigma, epsilon = 0.9999**0.5, 0.01, 7.5 * 0.01 + (1 - 7.5) * 0.02
    assert x.numpy() == pytest.approx(((seen[0][0] - sigma * epsilon) / gamma).numpy(), abs=1e-5)


def test_the_classifier_pools_the_encoder_over_time_for_three_dense_layers(random_clip):
    classifier = new_classifier(PUBLISHED.classifier.network, SENSOR, "0123456789").eval()
    assert count(classifier, nn.Linear) - count(classifier.encoder, nn.Linear) == 3
    assert pooled(torch.tensor([[1.0], [3], [7]]), torch.tensor([2, 1])).tolist() == [[2, 3], [7, 7]]
    quiet, busy = (classifier.probabilities(random_clip(n=n, sensor=SENSOR)) for n in (0, 40_000))
    assert quiet.shape == (10,) and (quiet > 0).all() and np.abs(busy - quiet).max() > 1e-6


def test_the_published_autoencoder_grows_around_frozen_layers(random_clip, tmp_path):
    codec = new_codec(PUBLISHED.autoencoder.network, SENSOR)
    assert count(codec) == pytest.approx(3.3e6, rel=0.03)
    layers = [count(codec, kind) for kind in (nn.Conv2d, nn.MaxPool2d, nn.Upsample, nn.Linear)]
    assert layers == [6 + 5 + 1, 5, 5, 3]

    clips = [
        (random_clip(n=n, sensor=SENSOR), Row(label=0, split=s))
        for n, s in [(0, "train"), (10**5, "pretrain")]
    ]
    write_dataset(tmp_path / "real", clips, ["a"], {})
    settings = PUBLISHED.autoencoder.model_copy(update={"steps": 16, "batch_size": 2})
    network, phases = growth(codec, Dataset(tmp_path / "real"), settings)
    assert [phase.steps for phase in phases] == [1] * 5 + [11]
    frames = [phase.batches(np.random.default_rng(1))[0] for phase in phases[:5]]
    assert [x.shape[1:] for x in frames] == [(2, side, side) for side in (8, 16, 32, 64, 128)]
    # The clips to grow on are the unlabelled ones. n events in n voxels fill 1 − 1/e of them.
    assert [float(x.mean()) for x in frames] == pytest.approx([0.63] * 4 + [0.39], abs=0.06)
    assert phases[2].at_step(0, frames[2:3])[0].all()

    before = {name: weight.clone() for name, weight in codec.state_dict().items()}
    train(network, phases[2:3], Run(0, tmp_path / "checkpoint"))
    changed = {name for name, weight in codec.state_dict().items() if not weight.equal(before[name])}
    assert changed == {name for name in before if "blocks.2." in name}


def test_the_published_u_net_takes_a_training_step_and_samples():
    """On a smaller stack than its 256×256, since its weights do not depend on that."""
    assert PUBLISHED.autoencoder.network.frames == PUBLISHED.autoencoder.network.latent_size == 256
    unet, states = UNet(PUBLISHED.diffusion.network, (32, 32), 768), torch.randn(1, 77, 768)
    assert count(unet) == pytest.approx(120.8e6, rel=0.02)
    z, level, losses = torch.randn(1, 32, 32), torch.tensor([900]), []
    optimiser = torch.optim.SGD(unet.parameters(), 1e-3)
    losses.append((unet(z, level, states) - z).square().mean())
    losses[0].backward()
    optimiser.step()
    with torch.no_grad():
        assert (unet(z, level, states) - z).square().mean() < losses[0]
        sampling = PUBLISHED.sampling.model_copy(update={"steps": 1})
        stack = ddim.latents(unet, sampling, states, [np.random.default_rng(0)], 1)
    assert stack.shape == (1, 1, 32, 32) and stack.isfinite().all()
