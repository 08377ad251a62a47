"""Fit the weights of the `trace` method on simulated events, in about three minutes on one core.

    python benchmarks/cleaning_train.py

Scenes here are drawn from seeds that the benchmark never uses. No real event is read.
"""

from dataclasses import replace

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from evsynth.cleaning.evidence import FEATURES, describe
from evsynth.cleaning.links import find_links
from evsynth.cleaning.network import WEIGHTS, Layers
from evsynth.cleaning.noise import background_rates, heat
from evsynth.cleaning.trace import weigh_events
from evsynth.cleaning.windows import framed
from evsynth.events.clip import Sensor
from evsynth.simulation.pixel import PixelModel, Recording, add_noise, record
from evsynth.simulation.scenes import SCENES

SEED, SCENE_COUNT, EVENTS_A_CLASS = 7, 360, 1200


def between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def simulate(index: int) -> Recording:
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


def vary(recording: Recording, rng: np.random.Generator) -> Recording:
    """Real and generated events are sparser and more scattered than the pixel model's: imitate that."""
    clip, noise = recording
    keep, signal, n = np.ones(len(clip), bool), ~noise, len(clip)
    t, duration = clip.t.astype(float), clip.duration_us
    if rng.random() < 0.6:
        keep &= signal
    if rng.random() < 0.4:
        keep &= noise | (rng.random(n) < between(rng, 0.15, 1))
    if rng.random() < 0.5:
        t += signal * rng.normal(0, between(rng, 100, 30_000), n)
    if rng.random() < 0.3:
        clip = replace(clip, p=clip.p ^ (signal & (rng.random(n) < rng.uniform(0, 0.3))))
    if rng.random() < 0.2:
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
    return Recording(clip, noise)


def examples(recordings: list[Recording], rounds: int, rng: np.random.Generator):
    for recording in recordings * rounds:
        clip, noise = vary(recording, rng)
        if len(clip) >= 50:
            yield Recording(framed(clip.t, clip.x, clip.y, clip.p), noise)


def fit(net: nn.Sequential, features: torch.Tensor, loss, steps: int, extra=()) -> Layers:
    """Minimise `loss(batch, the net's output on it)`; return layers that take the features unscaled."""
    flat = features.flatten(0, -2)
    mean, spread = flat.mean(0), flat.std(0).clamp(min=1e-3)
    optimiser = torch.optim.AdamW([*net.parameters(), *extra], weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(features), (1024,))
        optimiser.zero_grad()
        loss(batch, net((features[batch] - mean) / spread)[..., 0]).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        net[0].weight /= spread
        net[0].bias -= net[0].weight @ mean
    return [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in net[::2]]


def tensors(rows: list[tuple]) -> list[torch.Tensor]:
    return [torch.from_numpy(np.concatenate(column, dtype=np.float32)) for column in zip(*rows, strict=True)]


def train_unary(clips, rng: np.random.Generator, steps: int = 30_000) -> Layers:
    """Each clip gives about as many examples of each class, and an offset undoes that in the log-odds."""
    rows = []
    for clip, noise in clips:
        blocks = describe(clip, background_rates(clip), heat(clip))
        features = np.concatenate([block.transpose(0, 2, 1).copy().reshape(-1, FEATURES) for block in blocks])
        share = np.minimum(1, EVENTS_A_CLASS / np.array([max((~noise).sum(), 1), noise.sum() or len(clip)]))
        taken = np.flatnonzero(rng.random(len(clip)) < share[noise.astype(int)])
        rows.append((features[taken], ~noise[taken], np.full(len(taken), np.log(share[0] / share[1]))))
    features, signal, offset = tensors(rows)
    net = nn.Sequential(nn.Linear(FEATURES, 48), nn.ReLU(), nn.Linear(48, 24), nn.ReLU(), nn.Linear(24, 1))
    return fit(net, features, lambda batch, out: cross_entropy(out + offset[batch], signal[batch]), steps)


def train_links(clips, unary: Layers, rng: np.random.Generator, steps: int = 4000) -> tuple[Layers, float]:
    """With the unary term fixed, fit the weights through one round of min-sum messages."""
    rows = []
    for clip, noise in clips:
        evidence = weigh_events(clip, unary)
        links = find_links(clip, *evidence)
        events, first, count = np.unique(links.a, return_index=True, return_counts=True)
        taken = rng.random(len(events)) < 8000 / len(clip)
        present = np.arange(8) < count[taken, None]
        features = links.features.T[first[taken, None] + np.arange(8) * present]
        rows.append((features, present, ~noise[events[taken]]))
    features, present, signal = tensors(rows)
    net, offset = nn.Sequential(nn.Linear(7, 16), nn.ReLU(), nn.Linear(16, 1)), torch.zeros(1, requires_grad=True)

    def loss(batch: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
        weight = nn.functional.softplus(out, beta=40) * present[batch]
        messages = features[batch, :, 1].clamp(-weight, weight).sum(1)
        return cross_entropy(features[batch, 0, 0] + offset + messages, signal[batch])

    with torch.no_grad():
        net[2].weight *= 0.1
        net[2].bias.fill_(0.05)
    return fit(net, features, loss, steps, [offset]), offset.item()


def save(unary: Layers, link: Layers, offset: float) -> None:
    named = {
        f"{name}.{part}.{k}": value
        for name, layers in (("unary", unary), ("link", link))
        for k, layer in enumerate(layers)
        for part, value in zip(("weight", "bias"), layer, strict=True)
    }
    save_file(named | {"offset": np.array([offset], np.float32)}, WEIGHTS)


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rng = np.random.default_rng(SEED)
    recordings = [simulate(index) for index in range(SCENE_COUNT)]
    unary = train_unary(examples(recordings, 5, rng), rng)
    save(unary, *train_links(examples(recordings, 2, rng), unary, rng))
    print(f"Wrote {WEIGHTS}")


if __name__ == "__main__":
    main()
