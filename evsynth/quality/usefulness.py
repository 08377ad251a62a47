"""What a dataset teaches alone, and what it adds to real clips."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from evsynth.formats.dataset import Dataset
from evsynth.lineage import is_recorded
from evsynth.quality.classifier import Recogniser
from evsynth.quality.evaluation import sampled
from evsynth.quality.measures import accuracy, recognised
from evsynth.quality.verdict import FEWEST_CLIPS, verdict

Teach = Callable[[Sequence[Dataset], str], Recogniser]
"""Trains a new classifier on some datasets, under a name for its checkpoint."""


def usefulness(real: Dataset, dataset: Dataset, on_source: Recogniser, teach: Teach) -> dict[str, Any]:
    """Where there are no test clips, the verdict rests on the validation clips, which nothing has learned."""
    test = real.split("test")
    unseen = test or real.split("validation")
    right = dict(zip((row.clip_id for row in unseen), recognised(on_source, real, unseen), strict=True))
    scores: dict[str, Any] = {
        "test_clips": len(test),
        "trained_on_generated": accuracy(teach([dataset], "alone"), real, test) if test else None,
        "trained_on_source": fmean(right.values()) if test else None,
    }
    if not is_recorded(real.provenance):
        return scores
    unseen = sampled(unseen)
    if len(unseen) < FEWEST_CLIPS:
        return scores | {"verdict": verdict([], []), "verdict_clips": len(unseen)}
    alone = [right[row.clip_id] for row in unseen]
    both = recognised(teach([real, dataset], "both"), real, unseen)
    scores |= {"verdict": verdict(alone, both), "verdict_clips": len(unseen)}
    return scores | {"real_alone": fmean(alone), "real_and_generated": fmean(both)}
