"""Training clips, streamed from a dataset on disk."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from evsynth.events.clip import Clip
from evsynth.events.warp import random_warp
from evsynth.formats.dataset import Dataset, Row
from evsynth.settings.schema import Augmentation

CACHED_EVENTS = 40_000_000


class ClipPool:
    """Some splits of a dataset. Clips stay in memory once read, until about 500 MB of them do."""

    def __init__(self, dataset: Dataset, *splits: str, augmentation: Augmentation | None = None) -> None:
        self.dataset, self.augmentation = dataset, augmentation
        self.rows = dataset.split(*splits)
        by_label = defaultdict(list)
        for row in self.rows:
            by_label[row["label"]].append(row)
        self._by_label = list(by_label.values())
        self._cache: dict[int, Clip] = {}
        self._cached_events = 0

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Clip, Row]]:
        return ((self.clip(row), row) for row in self.rows)

    def clip(self, row: Row) -> Clip:
        if row["clip_id"] in self._cache:
            return self._cache[row["clip_id"]]
        clip = self.dataset.clip(row)
        if self._cached_events < CACHED_EVENTS:
            self._cache[row["clip_id"]] = clip
            self._cached_events += len(clip)
        return clip

    def augmented(self, clip: Clip, rng: np.random.Generator) -> Clip:
        return random_warp(clip, rng, **self.augmentation.model_dump()) if self.augmentation else clip

    def draw(self, rng: np.random.Generator, count: int) -> list[Row]:
        """Rows at random, every class equally often."""
        classes = [self._by_label[index] for index in rng.integers(len(self._by_label), size=count)]
        picks = rng.integers([len(rows) for rows in classes])
        return [rows[pick] for rows, pick in zip(classes, picks, strict=True)]

    def excerpt(self, row: Row, rng: np.random.Generator, span_us: int, spans: int) -> Clip:
        """Up to `spans` whole spans of a clip, augmented."""
        available = whole_spans(row["duration_us"], span_us)
        spans = min(spans, available)
        start = int(rng.integers(available - spans + 1))
        return self.augmented(self.clip(row).window(start * span_us, spans * span_us), rng)


def whole_spans(duration_us: int, span_us: int) -> int:
    """How many spans a clip fills. A last one counts if it is nine tenths full, or the only one."""
    return max(1, (duration_us + span_us // 10) // span_us)
