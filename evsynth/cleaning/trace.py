"""The default method: learned two-sided evidence, fitted to the clip's noise, and cut along traces."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.cleaning.cut import Edges
from evsynth.cleaning.evidence import BLOCK, describe
from evsynth.cleaning.links import find_links, weigh
from evsynth.cleaning.network import Layers, evaluate, shipped_networks
from evsynth.cleaning.noise import allow_for_patches, background_rates
from evsynth.events.clip import Clip
from evsynth.events.hot_pixels import heat

PROBES = 16_384
LEVELS = np.linspace(0, 2.5, 26, dtype=np.float32)
SOFTNESS = 0.3
DECISIVENESS = 8


class Evidence(NamedTuple):
    log_odds: NDArray[np.float32]
    rates: NDArray[np.float64]
    hot: NDArray[np.float32]


def graph(clip: Clip) -> tuple[NDArray[np.float32], Edges]:
    """The unary terms and edges of a clip that is not empty."""
    networks = shipped_networks()
    evidence = weigh_events(clip, networks.unary)
    return evidence.log_odds, weigh(find_links(clip, *evidence), networks.link)


def weigh_events(clip: Clip, layers: Layers) -> Evidence:
    """Each event's log-odds of being signal.

    Whether a stray event beside an object is signal depends on how crisp the whole clip is, which no
    neighbourhood shows, so the network answers once for each degree of scatter. Probes decide among its
    answers: made-up noise events, scored along with the real ones but invisible to them.
    """
    floor, hot = background_rates(clip), heat(clip)
    rates = allow_for_patches(clip, floor)
    if hot.all():
        return Evidence(-hot, rates, hot)
    both, both_hot, real = _with_probes(clip, rates, hot)
    answers = np.concatenate([evaluate(layers, block) for block in describe(both, rates, both_hot)])
    stride = -(-len(clip) // (2 * PROBES))
    sample = np.flatnonzero(both_hot == 0)[::stride]
    of_events, of_probes = (answers[i // BLOCK, :, i % BLOCK] for i in (sample, np.flatnonzero(~real)))
    blend = _blend(of_events, of_probes)
    of_events, of_probes = of_events @ blend, of_probes @ blend
    share_a_hz = clip.sensor.width * clip.sensor.height * clip.duration_us * 1e-6 / (len(sample) * stride)
    # In a busy scene, faint signal passes for a floor of noise. But a fifth of true noise would score as low
    # as the lowest fifth of the probes, and that bounds its share.
    most = (of_events <= np.quantile(of_probes, 0.2)).mean() / 0.2
    level = _best_level(of_events, of_probes, min(rates.sum() * share_a_hz, most, 1))
    level += np.float32(np.log(np.clip(1.2 * most / (floor.sum() * share_a_hz), 0.15, 1)))
    return Evidence((blend @ answers).reshape(-1)[: len(real)][real] - level, rates, hot)


def _with_probes(clip: Clip, rates: NDArray, hot: NDArray) -> tuple[Clip, NDArray, NDArray[np.bool_]]:
    """The clip with probes mixed in, its heat with −1 for a probe, and which events are real."""
    rng, n = np.random.default_rng(0), min(len(clip), PROBES)
    t = np.sort(rng.integers(clip.duration_us, size=n))
    x, y = (rng.integers(side, size=n) for side in clip.sensor)
    p = rng.random(n) < rates[1] / rates.sum()
    places = np.searchsorted(clip.t, t, "right") + np.arange(n)
    real = np.ones(len(clip) + n, bool)
    real[places] = False

    def mixed(column: NDArray, made_up: NDArray | int) -> NDArray:
        both = np.empty(len(real), column.dtype)
        both[real], both[places] = column, made_up
        return both

    both = replace(clip, t=mixed(clip.t, t), x=mixed(clip.x, x), y=mixed(clip.y, y), p=mixed(clip.p, p))
    return both, mixed(hot, -1), real


def _blend(of_events: NDArray, of_probes: NDArray) -> NDArray[np.float32]:
    """Weights for the answers, favouring those that best tell events from probes.

    That AUC rises in step with the AUC of signal against noise, and takes no labels.
    """
    auc = np.array(
        [
            np.searchsorted(np.sort(probes), np.sort(events)).mean() / len(probes)
            for events, probes in zip(of_events.T, of_probes.T, strict=True)
        ]
    )
    weights = np.exp((auc - auc.max()) * np.sqrt(len(of_probes)) * DECISIVENESS)
    return (weights / weights.sum()).astype(np.float32)


def _best_level(of_events: NDArray, of_probes: NDArray, noise_share: float) -> np.float32:
    """The level with the fewest errors, which but for a constant are 2·(noise above it) − (all above it)."""
    low, high, bins = -3, 6, 90
    centres = np.linspace(low, high, 2 * bins + 1)[1::2]
    above = 1 / (1 + np.exp((LEVELS[:, None] - centres) / SOFTNESS))
    everything, noise = (
        above @ np.histogram(np.clip(scores, low, high), bins, (low, high))[0] / len(scores)
        for scores in (of_events, of_probes)
    )
    return LEVELS[np.argmin(2 * noise_share * noise - everything)]
