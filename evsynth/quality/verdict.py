"""Whether generated clips help a classifier that already has the real ones."""

from collections.abc import Sequence
from typing import Literal

from scipy.stats import binomtest

Verdict = Literal["helps", "does not help", "too few test clips to tell"]

FEWEST_CLIPS = 20
"""With fewer, no classifier is trained for a verdict."""
CHANCE, SIGMAS = 0.05, 1.645
WORTH_HAVING = 0.02


def verdict(real_alone: Sequence[bool], with_generated: Sequence[bool]) -> Verdict:
    """From whether each of two classifiers got each of the same unseen clips right.

    The clips help if a sign test on the disagreements says so. They do not if even the upper end of the
    gain's 95% interval is under two points.
    """
    pairs = list(zip(real_alone, with_generated, strict=True))
    wins, losses = pairs.count((False, True)), pairs.count((True, False))
    if wins and binomtest(wins, wins + losses, alternative="greater").pvalue < CHANCE:
        return "helps"
    if wins - losses + SIGMAS * (wins + losses + 1) ** 0.5 < WORTH_HAVING * len(pairs):
        return "does not help"
    return "too few test clips to tell"
