"""Setting people or recordings aside for validation, whole."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from evsynth.holdout import is_set_aside


def validation_groups(members: Iterable[tuple[str, str]], share: float) -> set[str]:
    """Of (group, class) pairs, about `share` of each class's groups; never one that a class cannot spare."""
    classes: dict[str, set[str]] = defaultdict(set)
    for group, name in members:
        classes[group].add(name)
    left = Counter(name for names in classes.values() for name in names)
    seen: Counter[str] = Counter()
    aside = set()
    for group, names in classes.items():
        if is_set_aside(seen[min(names)], share) and all(left[name] > 1 for name in names):
            aside.add(group)
            left.subtract(names)
        seen.update(names)
    return aside
