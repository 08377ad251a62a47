"""How like real clips a set of generated ones is: in its variety, and in its sensor's statistics."""

import numpy as np
import torch
from scipy.stats import wasserstein_distance

from evsynth.events.timing import intervals, noise_hz
from evsynth.quality.sketches import Sketcher

NEIGHBOURS = 5
HALVINGS = 40
LOG_INTERVALS = np.linspace(1, 7, 121)


def coverage(generated, unseen):
    """The share of half the unseen clips that have a generated clip nearer than their fifth real neighbour
    (Naeem et al. 2020), and the same share for as many clips of the other half. Means over random halves."""
    sketcher = Sketcher(min(clip.duration_us for clip in generated))
    ours, real = (torch.stack([sketcher.sketch(clip).vector for clip in own]) for own in (generated, unseen))
    rng, shares, half = np.random.default_rng(0), [], len(real) // 2
    count = min(half, len(ours))
    for _ in range(HALVINGS):
        order = rng.permutation(len(real))
        wanted, rivals = real[order[:half]], real[order[half:][:count]]
        reach = (wanted @ wanted.T).topk(NEIGHBOURS + 1).values[:, -1]
        sets = ours[rng.permutation(len(ours))[:count]], rivals
        shares.append([float(((wanted @ own.T).amax(1) > reach).float().mean()) for own in sets])
    return np.mean(shares, axis=0).tolist()


def distances(generated, real):
    """For event rate, noise and intervals: the earth mover's distance from the generated to the real clips,
    over its mean between random halves of the real ones. Rates and intervals are taken as logarithms."""

    def between(a, b):
        (rates, noises, gaps), (other_rates, other_noises, other_gaps) = (
            zip(*own, strict=True) for own in (a, b)
        )
        return np.array(
            [
                wasserstein_distance(rates, other_rates),
                wasserstein_distance(noises, other_noises),
                wasserstein_distance(LOG_INTERVALS[1:], LOG_INTERVALS[1:], sum(gaps), sum(other_gaps)),
            ]
        )

    ours, theirs = ([_measured(clip) for clip in own] for own in (generated, real))
    rng, half = np.random.default_rng(0), len(real) // 2
    shuffles = ([theirs[n] for n in rng.permutation(len(real))] for _ in range(HALVINGS))
    halves = np.mean([between(own[:half], own[half:]) for own in shuffles], axis=0)
    return dict(zip(("rate", "noise", "intervals"), (between(ours, theirs) / halves).tolist(), strict=True))


def _measured(clip):
    gaps = np.histogram(np.log10(intervals(clip).clip(10, 10**7)), LOG_INTERVALS)[0]
    return np.log((len(clip) + 1) / clip.duration_us), noise_hz(clip), gaps
