"""Fit the weights of the `trace` method on simulated events, in a few minutes on one core.

    python benchmarks/cleaning_train.py

Scenes here are drawn from seeds that the benchmark never uses. No real event is read.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from evsynth.camera.pixel import PixelModel
from evsynth.cleaning.evidence import FEATURES, describe
from evsynth.cleaning.links import MOST_LINKS, find_links
from evsynth.cleaning.network import WEIGHTS, Layers
from evsynth.cleaning.noise import background_rates
from evsynth.cleaning.trace import weigh_events
from evsynth.cleaning.windows import framed
from evsynth.events.clip import Sensor
from evsynth.events.hot_pixels import heat
from evsynth.simulation.pixel import Marked, add_noise, record
from evsynth.simulation.scenes import SCENES

SEED, SCENE_COUNT, EVENTS_A_CLASS = 7, 360, 1200


def between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def simulate(index: int) -> Marked:
    """A random scene, at a random pace and in random light, seen by a random sensor."""
    rng = np.random.default_rng([SEED, index])
    scene = rng.choice(["pen", "shapes", "limbs", "camera"], p=[0.07, 0.28, 0.4, 0.25])
    height = int(between(rng, 32, 128))
    sensor = Sensor(int(height * rng.uniform(1, 1.3)), height)
    threshold, hz = between(rng, 0.12, 0.45), between(rng, 0.03, 20)
    model = PixelModel(
        on_threshold=threshold,
        off_threshold=threshold * between(rng, 0.75, 1.35),
        mismatch=between(rng, 0.05, 0.45),
        bandwidth_hz=between(rng, 80, 3000),
        refractory_us=between(rng, 50, 3000),
        leak_hz=min(hz, 1) * rng.uniform(0, 0.7),
        shot_hz=hz,
        noise_spread=rng.uniform(0, 0.6),
        hot_share=between(rng, 1e-4, 1e-3),
        hot_hz=between(rng, 30, 500),
    )
    if rng.random() < 0.4:
        model = model.without_noise()
    pace = between(rng, 0.2, 2) if scene == "pen" else between(rng, 0.25, 5)
    step_us = int(np.clip(3000 / pace * 64 / height, 250, 5000))
    clock = np.arange(int(between(rng, 120, 500))) * step_us * 1e-6
    times = clock * pace
    if rng.random() < 0.3:  # The scene trembles in place.
        turn = 2 * np.pi * between(rng, 1, 6)
        times = 0.15 + pace * between(rng, 0.2, 1) * np.sin(turn * clock) / turn
    frames = SCENES[scene](sensor, times, rng)
    if rng.random() < 0.4:  # Grain and mains flicker, each well below a threshold.
        grain = min(model.on_threshold, model.off_threshold) * rng.uniform(0.02, 0.12)
        flicker = rng.uniform(0, 1.5) * grain * np.sin(630 * clock)
        frames = (
            frame * (1 + glow + grain * rng.standard_normal(frame.shape, np.float32))
            for frame, glow in zip(frames, flicker, strict=True)
        )
    return record(frames, step_us, model, rng)


def vary(recording: Marked, scatter: int, rng: np.random.Generator) -> Marked:
    """Real and generated events are sparser and more scattered than the pixel model's: imitate that.

    Signal of scatter 0 is as simulated; of 1, thinned and jittered by milliseconds; of 2, by tens of them,
    with wrong polarities and places; of 3, with a share that keeps only its place.
    """
    clip, noise = recording
    keep, signal, n = np.ones(len(clip), bool), ~noise, len(clip)
    t, duration = clip.t.astype(float), clip.duration_us
    if rng.random() < (0.25, 0.6, 0.9, 1)[scatter]:  # Uniform noise will take the place of the pixel's own.
        keep &= signal
    if scatter and rng.random() < 0.6:
        keep &= noise | (rng.random(n) < between(rng, 0.15, 1))
    if scatter:
        t += signal * rng.normal(
            0, between(rng, 300, 5000) if scatter == 1 else between(rng, 4000, 30_000), n
        )
    if scatter == 3:
        t += signal * (rng.random(n) < rng.uniform(0.1, 0.5)) * rng.normal(0, 300_000, n)
    if scatter > 1 and rng.random() < 0.6:
        clip = replace(clip, p=clip.p ^ (signal & (rng.random(n) < rng.uniform(0, 0.3))))
    if scatter == 2 and rng.random() < 0.5:
        dx, dy = signal * np.rint(rng.normal(0, rng.uniform(0.2, 0.8), (2, n))).astype(np.int16)
        x, y = (clip.x + dx).clip(0, clip.sensor.width - 1), (clip.y + dy).clip(0, clip.sensor.height - 1)
        clip = replace(clip, x=x, y=y)
    stretch = between(rng, 0.5, 2.5) if rng.random() < 0.85 else between(rng, 0.08, 0.5)
    t, duration = t * stretch, int(duration * stretch)
    if rng.random() < 0.15:
        excerpt = min(duration, int(between(rng, 3e3, 1e5)))
        t, duration = t - rng.uniform(0, duration - excerpt), excerpt
    kept = np.flatnonzero(keep & (t >= 0) & (t < duration))
    kept = kept[np.argsort(t[kept], kind="stable")]
    clip, noise = replace(clip, t=t.astype(np.int64), duration_us=duration).select(kept), noise[kept]
    if rng.random() < (0.3 if noise.any() else 0.85):
        clip, added = add_noise(clip, between(rng, 0.1, 20), rng)
        added[~added] = noise
        noise = added
    return Marked(clip, noise)


def examples(recordings: list[Marked], scatters: list[int], rng: np.random.Generator):
    for scatter, recording in product(scatters, recordings):
        clip, noise = vary(recording, scatter, rng)
        if len(clip) >= 50:
            yield framed(clip.t, clip.x, clip.y, clip.p), noise, scatter


def fit(net: nn.Sequential, features: torch.Tensor, loss, steps: int) -> Layers:
    """Minimise `loss(batch, the net's output on it)`; return layers that take the features unscaled."""
    flat = features.flatten(0, -2)
    mean, spread = flat.mean(0), flat.std(0).clamp(min=1e-3)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(features), (1024,))
        optimiser.zero_grad()
        loss(batch, net((features[batch] - mean) / spread)).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        net[0].weight /= spread
        net[0].bias -= net[0].weight @ mean
    return [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in net[::2]]


def tensors(rows: list[tuple]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.concatenate(column, dtype=np.float32)) for column in zip(*rows, strict=True)]


def train_unary(clips, rng: np.random.Generator, steps: int = 100_000) -> Layers:
    """Each clip gives about as many examples of each class, and an offset undoes that in the log-odds."""
    rows = []
    for clip, noise, scatter in clips:
        blocks = describe(clip, background_rates(clip), heat(clip))
        features = np.concatenate([block.transpose(0, 2, 1).copy().reshape(-1, FEATURES) for block in blocks])
        share = np.minimum(1, EVENTS_A_CLASS / np.array([max((~noise).sum(), 1), noise.sum() or len(clip)]))
        taken = np.flatnonzero(rng.random(len(clip)) < share[noise.astype(int)])
        offset = np.log(share[0] / share[1])
        rows.append(
            (features[taken], ~noise[taken], np.full(len(taken), offset), np.full(len(taken), scatter))
        )
    features, signal, offsets, scatters = tensors(rows)
    net = nn.Sequential(nn.Linear(FEATURES, 32), nn.ReLU(), nn.Linear(32, 24), nn.ReLU(), nn.Linear(24, 4))

    def loss(batch: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
        return cross_entropy(
            out.gather(1, scatters[batch, None].long())[:, 0] + offsets[batch], signal[batch]
        )

    return fit(net, features, loss, steps)


def train_links(clips, unary: Layers, rng: np.random.Generator, steps: int = 4000) -> Layers:
    """With the unary term fixed, fit the weights through one round of min-sum messages."""
    rows = []
    for clip, noise, _ in clips:
        evidence = weigh_events(clip, unary)
        links = find_links(clip, *evidence)
        events, first, count = np.unique(links.a, return_index=True, return_counts=True)
        taken = rng.random(len(events)) < 8000 / len(clip)
        present = np.arange(MOST_LINKS) < count[taken, None]
        features = links.features[first[taken, None] + np.arange(MOST_LINKS) * present]
        # A whole clip's odds may be off, which is not for its edges to mend.
        bias = np.log(((~noise[events]).sum() + 10) / (noise[events].sum() + 10))
        bias -= evidence.log_odds[events].sum() / (len(events) + 20)
        rows.append((features, present, ~noise[events[taken]], evidence.log_odds[events[taken]] + bias))
    features, present, signal, log_odds = tensors(rows)
    net = nn.Sequential(nn.Linear(features.shape[2], 16), nn.ReLU(), nn.Linear(16, 1))

    def loss(batch: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
        weight = nn.functional.softplus(out[..., 0], beta=40) * present[batch]
        messages = features[batch, :, 1].clamp(-weight, weight).sum(1)
        return cross_entropy(log_odds[batch] + messages, signal[batch])

    with torch.no_grad():
        net[2].weight *= 0.1
        net[2].bias.fill_(0.05)
    return fit(net, features, loss, steps)


def save(unary: Layers, link: Layers) -> None:
    named = {
        f"{name}.{part}.{k}": value
        for name, layers in (("unary", unary), ("link", link))
        for k, layer in enumerate(layers)
        for part, value in zip(("weight", "bias"), layer, strict=True)
    }
    save_file(named, WEIGHTS)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)
    recordings = [simulate(index) for index in range(SCENE_COUNT)]
    unary = train_unary(examples(recordings, [0, 0, 0, 1, 2, 3, 3, 3], rng), rng)
    save(unary, train_links(examples(recordings, [0, 0, 0, 1], rng), unary, rng))
    print(f"Wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
