"""Measures of classifiers and of clips."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip
from evsynth.events.timing import intervals, noise_hz
from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.parallel import in_threads
from evsynth.quality.classifier import Recogniser

INTERVAL_EDGES_US = np.logspace(1, 7, 31)
BINS = 20


def recognised(classifier: Recogniser, dataset: Dataset, rows: Iterable[Row]) -> list[bool]:
    return [classifier.recognise(dataset.clip(row)) == row.class_name for row in rows]


def accuracy(classifier: Recogniser, dataset: Dataset, rows: Iterable[Row]) -> float | None:
    """The share of the clips that are recognised; None if there are none."""
    right = recognised(classifier, dataset, rows)
    return sum(right) / len(right) if right else None


@dataclass(frozen=True)
class Statistics:
    """A value a clip, and a histogram of the intervals between one pixel's events."""

    events_per_second: NDArray[np.float64]
    on_share: NDArray[np.float64]
    noise_hz: NDArray[np.float64]
    intervals: NDArray[np.int64]


def statistics(clips: Iterable[Clip]) -> Statistics:
    def of(clip: Clip) -> tuple[float, float, float, NDArray[np.int64]]:
        gaps = np.histogram(intervals(clip).clip(*INTERVAL_EDGES_US[[0, -1]]), INTERVAL_EDGES_US)[0]
        return len(clip) * 1e6 / clip.duration_us, clip.p.sum() / max(len(clip), 1), noise_hz(clip), gaps

    events_per_second, on_share, noise, gaps = map(np.array, zip(*in_threads(of, clips), strict=True))
    return Statistics(events_per_second, on_share, noise, gaps.sum(0))


def distributions(generated: Statistics, source: Statistics) -> dict[str, Any]:
    """Histograms of both on common edges, as shares."""

    def histogram(edges: NDArray, generated: NDArray, source: NDArray) -> dict[str, list[float]]:
        counts = {"generated": generated, "source": source}
        return {"edges": edges.tolist()} | {key: (n / max(n.sum(), 1)).tolist() for key, n in counts.items()}

    result = {"interval_us": histogram(INTERVAL_EDGES_US, generated.intervals, source.intervals)}
    for name in ("events_per_second", "on_share", "noise_hz"):
        values = getattr(generated, name), getattr(source, name)
        edges = np.histogram_bin_edges(np.concatenate(values), BINS)
        result[name] = histogram(edges, *(np.histogram(value, edges)[0] for value in values))
    return result
