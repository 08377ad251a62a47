"""The filters that cleaning is measured beside.

Each peer answers only yes or no, by holding some quantity against a threshold. These functions compute that
quantity, which gives the whole ROC curve at once; `check` proves on a clip that they decide as the peers do.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from itertools import product

import numpy as np
from numba import njit

from evsynth.events.clip import Clip

EPOCH_US = 10**9  # dv-processing takes a pixel that never fired to have fired at zero.


def auc(score: np.ndarray, noise: np.ndarray) -> float:
    """The chance that a signal event scores above a noise event. A tie counts half."""
    low, high = np.sort(score[noise]), np.sort(score[~noise])
    beaten = np.searchsorted(low, high, "left").sum() + np.searchsorted(low, high, "right").sum()
    return beaten / (2 * len(low) * len(high))


def fast_decay(clip: Clip, half_life_us: int, cell: int) -> np.ndarray:
    return _decayed(clip.t, clip.x // cell, clip.y // cell, half_life_us)


def background_activity(clip: Clip) -> np.ndarray:
    return -_age(clip.t + EPOCH_US, clip.x, clip.y, True)


def tonic_denoise(clip: Clip) -> np.ndarray:
    return -_age(clip.t, clip.x, clip.y, False)


SETTINGS: dict[str, list[Callable[[Clip], np.ndarray]]] = {
    "FastDecay": [
        partial(fast_decay, half_life_us=half_life, cell=cell)
        for half_life, cell in product(
            [500, 1500, 4000, 10_000, 25_000, 60_000, 200_000], [1, 2, 3, 4, 6, 8, 16]
        )
    ],
    "Background activity": [background_activity],
    "tonic": [tonic_denoise],
}


def best_aucs(clip: Clip, noise: np.ndarray) -> dict[str, float]:
    """Each peer's AUC at the setting that suits this very clip best."""
    return {name: max(auc(score(clip), noise) for score in scores) for name, scores in SETTINGS.items()}


def dv_store(clip: Clip):
    import dv_processing as dv

    store = dv.EventStore()
    for event in zip(*(c.tolist() for c in (clip.t + EPOCH_US, clip.x, clip.y, clip.p > 0)), strict=True):
        store.push_back(*event)
    return store


def check(clip: Clip) -> None:
    """Run the real filters, and fail unless they keep the events that the scores here would."""
    import dv_processing as dv
    import tonic

    store, wait = dv_store(clip), timedelta(microseconds=4000)
    runs = [(tonic.transforms.Denoise(4000)(clip.events)["t"], tonic_denoise(clip) > -4000)]
    for peer, mask in (
        (dv.noise.FastDecayNoiseFilter(clip.sensor, wait, 4, 2.5), fast_decay(clip, 4000, 4) > 2.5),
        (dv.noise.BackgroundActivityNoiseFilter(clip.sensor, wait), background_activity(clip) > -4000),
    ):
        peer.accept(store)
        runs.append((peer.generateEvents().timestamps() - EPOCH_US, mask))
    for kept, mask in runs:
        differing = np.abs(
            np.bincount(kept, minlength=clip.duration_us) - np.bincount(clip.t, mask, clip.duration_us)
        )
        if differing.sum() > 1e-4 * len(clip):
            raise SystemExit(f"A peer differs from its score here on {differing.sum():.0f} events.")


@njit(cache=True)
def _decayed(t, x, y, half_life):
    level = np.zeros((y.max() + 1, x.max() + 1, 2))
    score = np.empty(len(t), np.float32)
    for i in range(len(t)):
        cell = level[y[i], x[i]]
        cell[0] = cell[0] * np.exp2(np.float32((cell[1] - t[i]) / half_life)) + 1
        cell[1], score[i] = t[i], cell[0]
    return score


@njit(cache=True)
def _age(t, x, y, diagonals):
    latest = np.zeros((y.max() + 3, x.max() + 3), np.int64)
    age = np.empty(len(t), np.int64)
    for i in range(len(t)):
        newest = 0
        for dy in range(3):
            for dx in range(3):
                if (dx == 1) != (dy == 1) or (diagonals and dx != 1):
                    newest = max(newest, latest[y[i] + dy, x[i] + dx])
        age[i] = t[i] - newest
        latest[y[i] + 1, x[i] + 1] = t[i]
    return age
