"""For paper.py: the sparse autoencoder's F1 and ablations, and the published networks' size and speed."""

import time

import numpy as np
import torch
from paper_f1 import paper_reconstruction

from evsynth.events.clip import Sensor
from evsynth.events.patches import active_patches
from evsynth.formats.dataset import Dataset
from evsynth.latent.config import SHIPPED
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.latent.paper import ddim
from evsynth.latent.paper.autoencoder import SparseCodec
from evsynth.latent.paper.autoencoder_training import train_sparse_codec
from evsynth.latent.paper.recipes import paper
from evsynth.latent.paper.unet import TOKENS, UNet
from evsynth.latent.reconstruction import f1_scores
from evsynth.synthesis.candidates import candidates
from evsynth.synthesis.generator import Order
from evsynth.training.loop import Run
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings, resolve

ABLATIONS = {
    "As published, C = 1": lambda spec: {},
    "No growing": lambda spec: {"growing": False},
    "No warm-up": lambda spec: {"warm_up": False},
    "The first stage's event count throughout": lambda spec: {"events": spec.events[:1] * len(spec.events)},
    "C = 2": lambda spec: {"bins": 2},
    "C = 4": lambda spec: {"bins": 4},
}
ABLATION_STEPS = 1500
TIMED_STEPS, TIMED_BLOCKS = 2, 10
TEXT_SIZE = 768


def own_frames_f1(codec, clips, events):
    """F1 of drawn events, on whole frames of so many. The sparse autoencoder gives those with no clock."""
    rng = np.random.default_rng(0)
    if not isinstance(codec, SparseCodec):
        return paper_reconstruction(codec, clips, rng, events)

    @torch.no_grad()
    def pair(filtered):
        last, (width, height) = codec.encoder.last, codec.sensor
        x = codec.encoder.grids(filtered, last)[: len(filtered) // events]
        x_hat = codec.cpu().adapter(codec.outwards(codec.encoder(x), last))
        x, x_hat = (own[..., :height, :width].numpy() for own in (x, x_hat))
        return x > 0, rng.random(x.shape) < x_hat

    return f1_scores(pair(clip) for clip in map(active_patches, clips) if len(clip) >= events)


def ablation(folder, built, name):
    workspace = Workspace(built)
    settings, real = load_settings(workspace), Dataset(workspace.real)
    training, clips = settings.autoencoder, [real.clip(row) for row in real.split("test")]
    spec = training.network.model_copy(update=ABLATIONS[name](training.network))
    torch.manual_seed(0)
    codec, training = (
        SparseCodec(spec, clips[0].sensor),
        training.model_copy(update={"steps": ABLATION_STEPS}),
    )
    train_sparse_codec(codec, real, training, settings.augmentation, Run(0, folder / "checkpoint"))
    return own_frames_f1(codec, clips, spec.events[-1])


def published_speed(folder):
    """A clip of 6 s by the shipped model, beside a few guided steps of the published U-Net, untrained."""
    settings, shipped, model = (
        resolve(paper(Sensor(128, 128), 6_000_000), ""),
        resolve({}, ""),
        Model(SHIPPED),
    )
    codec = SparseCodec(settings.autoencoder.network, Sensor(128, 128))
    unet = UNet(settings.diffusion.network, codec.latent_shape, TEXT_SIZE).eval()
    brief, start = settings.sampling.model_copy(update={"steps": TIMED_STEPS}), time.perf_counter()
    with torch.no_grad():
        ddim.latents(unet, brief, torch.randn(1, TOKENS, TEXT_SIZE), [np.random.default_rng(0)], 1)
    theirs = (time.perf_counter() - start) / TIMED_STEPS * settings.sampling.steps

    generator = LatentGenerator(model, shipped.sampling, 6_000_000)
    [request], size, seconds = generator.interpreter()(["someone plays air drums"]), generator.block_size, []
    for block in range(1 + TIMED_BLOCKS):
        start = time.perf_counter()
        list(candidates(generator, [Order(request, block * size + n) for n in range(size)], None, None))
        seconds.append((time.perf_counter() - start) / size)
    ours = np.mean(seconds[1:])
    return {
        **{
            f"Parameters of the {name}, millions": round(
                sum(p.numel() for p in network.parameters()) / 1e6, 1
            )
            for name, network in [("autoencoder", codec), ("U-Net", unet)]
        },
        f"Seconds for the U-Net's {settings.sampling.steps} guided steps, from {TIMED_STEPS}": round(theirs),
        "Seconds for a whole clip by the shipped model": round(ours, 3),
        "Ratio": round(theirs / ours),
    }
