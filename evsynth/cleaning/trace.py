"""The default method: learned two-sided evidence, levelled against the clip's own noise, and cut along traces."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.cleaning.cut import Edges
from evsynth.cleaning.evidence import describe
from evsynth.cleaning.links import find_links, weigh
from evsynth.cleaning.network import Layers, Model, evaluate, shipped_model
from evsynth.cleaning.noise import background_rates, heat
from evsynth.events.clip import Clip

PROBES = 16_384
LEVELS = np.linspace(0, 2.5, 26, dtype=np.float32)
SOFTNESS = np.float32(0.3)


class Evidence(NamedTuple):
    log_odds: NDArray[np.float32]
    rates: NDArray[np.float64]
    hot: NDArray[np.float32]


def graph(clip: Clip, model: Model | None = None) -> tuple[NDArray[np.float32], Edges]:
    """The unary terms and edges of a clip that is not empty."""
    model = model or shipped_model()
    evidence = weigh_events(clip, model.unary)
    return evidence.log_odds + np.float32(model.offset), weigh(find_links(clip, *evidence), model.link)


def weigh_events(clip: Clip, layers: Layers) -> Evidence:
    """Each event's log-odds of being signal.

    Whether a stray event beside an object is signal depends on how crisp the whole clip is, which no
    neighbourhood shows. So made-up noise events, which nothing else can see, are scored along with the real
    ones: they tell how much of the clip's noise passes each level.
    """
    rates, hot = background_rates(clip), heat(clip)
    rng, n = np.random.default_rng(0), min(len(clip), PROBES)
    t = np.sort(rng.integers(clip.duration_us, size=n))
    probes = np.searchsorted(clip.t, t) + np.arange(n)
    real = np.ones(len(clip) + n, bool)
    real[probes] = False

    def mixed(column: NDArray, made_up: NDArray | int) -> NDArray:
        both = np.empty(len(real), column.dtype)
        both[real], both[probes] = column, made_up
        return both

    x, y = (rng.integers(side, size=n) for side in clip.sensor)
    p = rng.random(n) < rates[1] / rates.sum()
    both = Clip(mixed(clip.t, t), mixed(clip.x, x), mixed(clip.y, y), mixed(clip.p, p), clip.sensor, clip.duration_us)
    scores = np.concatenate([evaluate(layers, block) for block in describe(both, rates, mixed(hot, -1))])
    log_odds = scores[: len(real)][real]
    noise = rates.sum() * clip.sensor.width * clip.sensor.height * clip.duration_us * 1e-6
    log_odds -= _best_level(log_odds[:: -(-len(clip) // (4 * PROBES))], scores[probes], noise / len(clip))
    return Evidence(log_odds, rates, hot)


def _best_level(scores: NDArray, noise_scores: NDArray, noise_share: float) -> np.float32:
    """The level with the fewest errors, which but for a constant are 2·(noise above it) − (all above it)."""
    bins = np.linspace(-3, 6, 91, dtype=np.float32)
    above = 1 / (1 + np.exp((LEVELS[:, None] - (bins[1:] + bins[:-1]) / 2) / SOFTNESS))
    everything, noise = (
        above @ np.histogram(np.clip(values, -3, 6), 90, (-3, 6))[0] / len(values) for values in (scores, noise_scores)
    )
    return LEVELS[np.argmin(2 * min(noise_share, 1) * noise - everything)]
