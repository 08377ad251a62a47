"""Parts of the training clips to hold out in turn, where the validation clips are too few."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from evsynth.formats.rows import Row

ENOUGH = 5
"""Validation clips of each class that need no folds."""
FOLDS, ENOUGH_IN_FOLDS = 4, 12


def folds_needed(clips: int, validation_share: float) -> int:
    """About how many are trained, if the smallest class has so many clips."""
    if clips * validation_share >= ENOUGH:
        return 0
    return min(FOLDS, clips, math.ceil(FOLDS * ENOUGH_IN_FOLDS / max(clips, 1)))


def folds_of(rows: Sequence[Row]) -> dict[int, int]:
    """Each clip's fold, by its id. A person or a recording stays whole, unless a class has no other."""
    by_class: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        by_class[row.class_name].append(row)
    of_group: dict[object, int] = {}
    folds: dict[int, int] = {}
    for own in by_class.values():
        groups = [row.group or row.clip_id for row in own]
        used = Counter(of_group[group] for group in set(groups) if group in of_group)
        for group in groups:
            if group not in of_group:
                of_group[group] = min(range(FOLDS), key=used.__getitem__)
                used[of_group[group]] += 1
        if len(used) > 1:
            folds |= {row.clip_id: of_group[group] for row, group in zip(own, groups, strict=True)}
        elif len(own) > 1:
            folds |= {row.clip_id: at * min(FOLDS, len(own)) // len(own) for at, row in enumerate(own)}
    return folds
