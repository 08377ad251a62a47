"""Training clips, streamed from a dataset on disk."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from evsynth.events.clip import EVENT, Clip
from evsynth.formats.dataset import Dataset, Row
from evsynth.models.device import best_device
from evsynth.parallel import cores
from evsynth.settings.networks import CLOCKED_SPANS

CACHED_EVENTS = 40_000_000


class ClipPool:
    """Some splits of a dataset. The first 500 MB of clips stay in memory. A GPU would wait for the rest, so
    for one they may fill half of the machine's memory."""

    def __init__(
        self, dataset: Dataset, *splits: str, prepare: Callable[[Clip], Clip] = lambda clip: clip
    ) -> None:
        self.rows, self._read = dataset.split(*splits), lambda row: prepare(dataset.clip(row))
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
                zip((row["clip_id"] for row in cached), pool.map(self._read, cached), strict=True)
            )

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Clip, Row]]:
        return ((self.clip(row), row) for row in self.rows)

    def clip(self, row: Row) -> Clip:
        return self._cache[row["clip_id"]] if row["clip_id"] in self._cache else self._read(row)

    def draw(self, rng: np.random.Generator, count: int) -> list[Row]:
        """Rows at random, every class equally often."""
        classes = [self._by_label[index] for index in rng.integers(len(self._by_label), size=count)]
        picks = rng.integers([len(rows) for rows in classes])
        return [rows[pick] for rows, pick in zip(classes, picks, strict=True)]

    def excerpt(self, row: Row, rng: np.random.Generator, span_us: int, spans: int, speed: float = 1) -> Clip:
        """Up to `spans` whole spans of a clip, played at `speed`."""
        available = whole_spans(row["duration_us"], span_us)
        spans, grain = min(spans, available), span_us if available <= CLOCKED_SPANS else 1
        start = int(rng.integers((available - spans) * span_us // grain + 1)) * grain
        clip = self.clip(row).window(start, int(spans * span_us * speed))
        if speed == 1:
            return clip
        return replace(clip, t=(clip.t / speed).astype(np.int64), duration_us=spans * span_us)


def draw_evenly(
    pools: Sequence[ClipPool], rng: np.random.Generator, count: int
) -> list[tuple[ClipPool, Row]]:
    """As many rows of each pool, however large it is."""
    shares = np.bincount(np.arange(count) % len(pools), minlength=len(pools))
    return [(pool, row) for pool, n in zip(pools, shares, strict=True) for row in pool.draw(rng, n)]


def whole_spans(duration_us: int, span_us: int) -> int:
    """How many spans a clip fills. A last one counts if it is nine tenths full, or the only one."""
    return max(1, (duration_us + span_us // 10) // span_us)
