"""Whether the gate's classifier can tell the classes apart, on source clips that it has not learned."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.quality.classifier import Recogniser
from evsynth.quality.folds import ENOUGH, ENOUGH_IN_FOLDS, folds_of

MOST = 100
"""Clips of each class that are scored."""
LEAST_RIGHT, SURELY_RIGHT = 0.75, 0.9
MOST_MIXED, FEWEST_MIXED = 1 / 3, 5


class Pair(NamedTuple):
    first: str
    second: str
    share: float
    """Of their clips, those that are likelier as their own class than as the other. Both weigh alike."""
    right: int
    clips: int


class Scored(NamedTuple):
    class_name: str
    chances: NDArray[np.float64]
    """Its probability for each of the source's classes."""
    unseen: bool


def scored(classifier: Recogniser, real: Dataset, rows: Sequence[Row], unseen: bool) -> Iterator[Scored]:
    order, counts = [classifier.classes.index(name) for name in real.classes], Counter[str]()
    for row in rows:
        counts[row.class_name] += 1
        if counts[row.class_name] <= MOST:
            chances = classifier.probabilities(real.clip(row)).astype(np.float64)
            yield Scored(row.class_name, chances[order], unseen)


def cross_validated(
    gate: Recogniser, real: Dataset, trained: Callable[[Dataset, int], Recogniser]
) -> list[Scored]:
    """The validation clips. Where those are few, a classifier is `trained` like the gate's for each of a few
    folds of the training clips, without that fold, and scored on it."""
    scores = list(scored(gate, real, real.split("validation"), True))
    if _fewest(scores, real) >= ENOUGH:
        return scores
    train = real.split("train")
    folds = folds_of(train)
    for fold in sorted(set(folds.values())):
        if _fewest(scores, real) < ENOUGH_IN_FOLDS:
            rest = real.with_rows([row for row in train if folds.get(row.clip_id) != fold])
            held = [row for row in train if folds.get(row.clip_id) == fold]
            scores += scored(trained(rest, fold), real, held, True)
    # A class's only clip cannot be spared. If the gate errs even on that, it cannot separate the class.
    return [*scores, *scored(gate, real, [row for row in train if row.clip_id not in folds], False)]


def summary(scores: Sequence[Scored], classes: Sequence[str]) -> dict[str, Any]:
    """The accuracy on the unseen clips, and the pairs of classes that are not surely told apart."""
    right = [classes[int(s.chances.argmax())] == s.class_name for s in scores if s.unseen]
    clips, wins = np.zeros(len(classes), int), np.zeros((len(classes), len(classes)), int)
    for score in scores:
        own = classes.index(score.class_name)
        clips[own] += 1
        wins[own] += score.chances[own] > score.chances
    doubtful = [
        Pair(classes[a], classes[b], share, int(wins[a, b] + wins[b, a]), int(clips[a] + clips[b]))
        for a, b in combinations(np.flatnonzero(clips).tolist(), 2)
        if (share := float(wins[a, b] / clips[a] + wins[b, a] / clips[b]) / 2) < SURELY_RIGHT
    ]
    accuracy = sum(right) / len(right) if right else None
    return {"validation_accuracy": accuracy, "validation_clips": len(right), "doubtful": doubtful}


def inseparable(doubtful: Sequence[Pair], candidates: Sequence[Row] = ()) -> Iterator[str]:
    """A line for each such pair. Few clips can be told apart by luck, which the candidates then show."""
    asked = Counter(row.class_name for row in candidates)
    seen = Counter((row.class_name, row.predicted_class) for row in candidates)
    for a, b, share, right, clips in doubtful:
        line, mixed = f"{a!r} and {b!r}: right on {right} of their {clips} clips", seen[a, b] + seen[b, a]
        if share < LEAST_RIGHT:
            yield line
        elif mixed >= max(FEWEST_MIXED, MOST_MIXED * (asked[a] + asked[b])):
            yield f"{line}, and {mixed} of their {asked[a] + asked[b]} candidates were taken for each other"


def _fewest(scores: Sequence[Scored], real: Dataset) -> int:
    counts = Counter(score.class_name for score in scores)
    return min(counts[name] for name in real.classes)
