"""Training clips, streamed from a dataset on disk."""

import os
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from evsynth.events.clip import EVENT, Clip
from evsynth.formats.dataset import Dataset, Row
from evsynth.models.device import best_device
from evsynth.parallel import cores

CACHED_EVENTS = 40_000_000
CLOCKED_SPANS = 8
"""A clip this short, such as a digit's three saccades, is cut only at whole spans, and so keeps its clock."""


class ClipPool:
    """Some splits of a dataset. The first 500 MB of clips stay in memory. A GPU would wait for the rest, so
    for one they may fill half of the machine's memory."""

    def __init__(self, dataset: Dataset, *splits: str) -> None:
        self.dataset, self.rows = dataset, dataset.split(*splits)
        by_label = defaultdict(list)
        for row in self.rows:
            by_label[row["label"]].append(row)
        self._by_label = list(by_label.values())
        room = CACHED_EVENTS
        if best_device().type == "cuda":
            room = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // (2 * EVENT.itemsize)
        cached = self.rows[: np.searchsorted(np.cumsum([row["n_events"] for row in self.rows]), room)]
        with ThreadPoolExecutor(cores()) as pool:
            self._cache = dict(
                zip((row["clip_id"] for row in cached), pool.map(dataset.clip, cached), strict=True)
            )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Clip, Row]]:
        return ((self.clip(row), row) for row in self.rows)

    def clip(self, row: Row) -> Clip:
        return self._cache[row["clip_id"]] if row["clip_id"] in self._cache else self.dataset.clip(row)

    def draw(self, rng: np.random.Generator, count: int) -> list[Row]:
        """Rows at random, every class equally often."""
        classes = [self._by_label[index] for index in rng.integers(len(self._by_label), size=count)]
        picks = rng.integers([len(rows) for rows in classes])
        return [rows[pick] for rows, pick in zip(classes, picks, strict=True)]

    def excerpt(self, row: Row, rng: np.random.Generator, span_us: int, spans: int) -> Clip:
        """Up to `spans` whole spans of a clip."""
        available = whole_spans(row["duration_us"], span_us)
        spans, grain = min(spans, available), span_us if available <= CLOCKED_SPANS else 1
        start = int(rng.integers((available - spans) * span_us // grain + 1)) * grain
        return self.clip(row).window(start, spans * span_us)


def whole_spans(duration_us: int, span_us: int) -> int:
    """How many spans a clip fills. A last one counts if it is nine tenths full, or the only one."""
    return max(1, (duration_us + span_us // 10) // span_us)
