"""Measures of models and of clips."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip
from evsynth.events.patches import active_patches, slice_ends
from evsynth.events.timing import intervals, noise_hz
from evsynth.formats.dataset import Dataset, Row
from evsynth.models.classifier import Recogniser
from evsynth.models.parts import Codec

F1_STEP_US, F1_EVENTS = 25_000, 16_384
INTERVAL_EDGES_US = np.logspace(1, 7, 31)
BINS = 20


def recognised(classifier: Recogniser, dataset: Dataset, rows: Iterable[Row]) -> list[bool]:
    return [classifier.recognise(dataset.clip(row)) == row["class_name"] for row in rows]


def accuracy(classifier: Recogniser, dataset: Dataset, rows: Iterable[Row]) -> float | None:
    """The share of the clips that are recognised; None if there are none."""
    right = recognised(classifier, dataset, rows)
    return sum(right) / len(right) if right else None


def reconstruction(codec: Codec, clips: Iterable[Clip], rng: np.random.Generator) -> dict[str, float]:
    """F1 on frames of 25 ms."""
    return _f1(
        codec, ((clip, np.arange(0, clip.duration_us, F1_STEP_US) + F1_STEP_US) for clip in clips), rng
    )


def paper_reconstruction(
    codec: Codec, clips: Iterable[Clip], rng: np.random.Generator, events: int = F1_EVENTS
) -> dict[str, float]:
    """F1 as Text-to-Events takes it: after its patch filter, on frames of the original's `events`."""
    return _f1(codec, ((clip, slice_ends(clip, events)) for clip in map(active_patches, clips)), rng)


def f1_scores(pairs: Iterable[tuple[NDArray[np.bool_], NDArray[np.bool_]]]) -> dict[str, float]:
    """F1 = 2 TP / (2 TP + FP + FN) over (real, drawn) voxels, beside that with every voxel on."""
    sums = np.zeros(4)
    for a, b in pairs:
        sums += (a & b).sum(), a.sum(), b.sum(), a.size
    both, real_on, drawn_on, voxels = sums.tolist()
    return {"f1": 2 * both / max(real_on + drawn_on, 1), "f1_all_on": 2 * real_on / max(real_on + voxels, 1)}


def _f1(
    codec: Codec, framed: Iterable[tuple[Clip, NDArray[np.int64]]], rng: np.random.Generator
) -> dict[str, float]:
    """Of events drawn from the decoder against the original ones. A clip comes with its frames' end times."""
    events: Counter[str] = Counter()

    def pair(clip: Clip, ends: NDArray[np.int64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        drawn = codec.decode(codec.encode([clip]), clip.duration_us, rng)
        events.update(real=len(clip), drawn=len(drawn))
        return _occupied(clip, ends), _occupied(drawn, ends)

    return f1_scores(starmap(pair, framed)) | {"event_ratio": events["drawn"] / max(events["real"], 1)}


def _occupied(clip: Clip, ends: NDArray[np.int64]) -> NDArray[np.bool_]:
    frames = np.zeros((len(ends) + 1, 2, clip.sensor.height, clip.sensor.width), bool)
    frames[np.searchsorted(ends, clip.t, side="right"), clip.p, clip.y, clip.x] = True
    return frames[:-1]


@dataclass(frozen=True)
class Statistics:
    """A value a clip, and a histogram of the intervals between one pixel's events."""

    events_per_second: NDArray[np.float64]
    on_share: NDArray[np.float64]
    noise_hz: NDArray[np.float64]
    intervals: NDArray[np.int64]


def statistics(clips: Iterable[Clip]) -> Statistics:
    values, gaps = [], np.zeros(len(INTERVAL_EDGES_US) - 1, np.int64)
    for clip in clips:
        values.append((len(clip) * 1e6 / clip.duration_us, clip.p.sum() / max(len(clip), 1), noise_hz(clip)))
        gaps += np.histogram(intervals(clip).clip(*INTERVAL_EDGES_US[[0, -1]]), INTERVAL_EDGES_US)[0]
    events_per_second, on_share, noise = np.array(values).T
    return Statistics(events_per_second, on_share, noise, gaps)


def distributions(generated: Statistics, source: Statistics) -> dict[str, Any]:
    """Histograms of both on common edges, as shares."""

    def shares(edges: NDArray, generated: NDArray, source: NDArray) -> dict[str, list[float]]:
        counts = {"generated": generated, "source": source}
        return {"edges": edges.tolist()} | {key: (n / max(n.sum(), 1)).tolist() for key, n in counts.items()}

    result = {"interval_us": shares(INTERVAL_EDGES_US, generated.intervals, source.intervals)}
    for name in ("events_per_second", "on_share", "noise_hz"):
        values = getattr(generated, name), getattr(source, name)
        edges = np.histogram_bin_edges(np.concatenate(values), BINS)
        result[name] = shares(edges, *(np.histogram(value, edges)[0] for value in values))
    return result
