"""Training clips, streamed from a dataset on disk."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from evsynth.events.clip import EVENT, Clip
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.parallel import in_threads
from evsynth.training.device import best_device
from evsynth.training.settings import CLOCKED_SPANS

CACHED_BYTES = 520_000_000


class ClipPool:
    """Some splits of a dataset. The first 500 MB of clips stay in memory. A GPU would wait for the rest, so
    for one they may fill half of the machine's memory."""

    def __init__(
        self, dataset: Dataset, *splits: str, prepare: Callable[[Clip], Clip] = lambda clip: clip
    ) -> None:
        self.rows, self._read = dataset.split(*splits), lambda row: prepare(dataset.clip(row).bare())
        by_label = defaultdict(list)
        for row in self.rows:
            by_label[row.label].append(row)
        self._by_label = list(by_label.values())
        room = CACHED_BYTES
        if best_device().type == "cuda":
            room = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
        sizes = [row.n_events * _narrowest(row).itemsize for row in self.rows]
        cached = self.rows[: np.searchsorted(np.cumsum(sizes), room)]
        narrowed = in_threads(lambda row: _as(_narrowest(row), self._read(row)), cached)
        self._cache = dict(zip((row.clip_id for row in cached), narrowed, strict=True))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Clip, Row]]:
        return ((self.clip(row), row) for row in self.rows)

    def clip(self, row: Row) -> Clip:
        return _as(EVENT, self._held(row))

    def _held(self, row: Row) -> Clip:
        return self._cache[row.clip_id] if row.clip_id in self._cache else self._read(row)

    def draw(self, rng: np.random.Generator, count: int) -> list[Row]:
        """Rows at random, every class equally often."""
        classes = [self._by_label[index] for index in rng.integers(len(self._by_label), size=count)]
        picks = rng.integers([len(rows) for rows in classes])
        return [rows[pick] for rows, pick in zip(classes, picks, strict=True)]

    def excerpt(self, row: Row, rng: np.random.Generator, span_us: int, spans: int, speed: float = 1) -> Clip:
        """Up to `spans` whole spans of a clip, played at `speed`."""
        available = whole_spans(row.duration_us, span_us)
        spans, grain = min(spans, available), span_us if available <= CLOCKED_SPANS else 1
        start = int(rng.integers((available - spans) * span_us // grain + 1)) * grain
        clip = _as(EVENT, self._held(row).window(start, int(spans * span_us * speed)))
        if speed == 1:
            return clip
        return replace(clip, t=(clip.t / speed).astype(np.int64), duration_us=spans * span_us)


def _narrowest(row: Row) -> np.dtype:
    """Types that hold a clip's events in about half the memory."""
    t, place = np.int32 if row.duration_us < 2**31 else np.int64, np.min_scalar_type(max(row.sensor) - 1)
    return np.dtype([("t", t), ("x", place), ("y", place), ("p", np.int8)])


def _as(types: np.dtype, clip: Clip) -> Clip:
    return replace(clip, **{name: getattr(clip, name).astype(types[name], copy=False) for name in "txyp"})


def draw_evenly(
    pools: Sequence[ClipPool], rng: np.random.Generator, count: int
) -> list[tuple[ClipPool, Row]]:
    """As many rows of each pool, however large it is."""
    shares = np.bincount(np.arange(count) % len(pools), minlength=len(pools))
    return [(pool, row) for pool, n in zip(pools, shares, strict=True) for row in pool.draw(rng, n)]


def whole_spans(duration_us: int, span_us: int) -> int:
    """How many spans a clip fills. A last one counts if it is nine tenths full, or the only one."""
    return max(1, (duration_us + span_us // 10) // span_us)
