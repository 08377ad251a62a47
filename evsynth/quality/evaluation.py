"""The measures of a whole build."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from evsynth.events.clip import Clip
from evsynth.files import new_file
from evsynth.formats.dataset import REJECTED, Dataset
from evsynth.formats.rows import Labelled, Row
from evsynth.quality.classifier import Recogniser
from evsynth.quality.measures import distributions, statistics

SAMPLE_CLIPS = 1000
DIGITS = 4
UNMEASURED = {"validation_accuracy": None, "validation_clips": 0}


def sampled(rows: Sequence[Row]) -> list[Row]:
    """`rows`, or a fixed sample of them if they are many."""
    return [rows[pick] for pick in sorted(np.random.default_rng(0).permutation(len(rows))[:SAMPLE_CLIPS])]


def sample(dataset: Dataset, rows: Sequence[Row]) -> Iterable[Clip]:
    return map(dataset.clip, sampled(rows))


def totals(dataset: Dataset) -> dict[str, Any]:
    events = sum(row.n_events for row in dataset.rows)
    size = sum(dataset.path(name).stat().st_size for name in {row.file for row in dataset.rows})
    return {
        "clips": len(dataset),
        "classes": len(dataset.classes),
        "events": events,
        "bytes_per_event": size / events,
    }


def yields(dataset: Dataset) -> tuple[dict[str, Any], dict[str, float]]:
    """The gate's accuracy with the share of the candidates that passed it, and that share by class."""
    rejected = list(map(Row.from_cells, pq.read_table(dataset.path(REJECTED)).to_pylist()))
    candidates = len(dataset) + len(rejected)
    passed, refused = (Counter(row.class_name for row in rows) for rows in (dataset.rows, rejected))
    overall = dataset.provenance.get("gate", UNMEASURED) | {
        "candidates": candidates,
        "yield": len(dataset) / candidates,
        "copy_share": sum(row.reason == "copy" for row in rejected) / candidates,
    }
    return overall, {name: passed[name] / (passed[name] + refused[name]) for name in dataset.classes}


def recognition(
    ungated: Iterable[Labelled], second: Recogniser, classes: Sequence[str]
) -> tuple[dict[str, Any], list[list[int]]]:
    """How often the gate's classifier and a second one recognise ungated clips; the former's confusion."""
    pairs: Counter[tuple[str, str | None]] = Counter()
    agreed = 0
    for clip, row in ungated:
        pairs[row.class_name, row.predicted_class] += 1
        agreed += second.recognise(clip) == row.class_name
    scores = {
        "clips": pairs.total(),
        "accuracy": sum(pairs[name, name] for name in classes) / pairs.total(),
        "second_classifier_accuracy": agreed / pairs.total(),
    }
    return scores, [[pairs[asked, seen] for seen in classes] for asked in classes]


def realism(dataset: Dataset, real: Dataset) -> tuple[dict[str, float], dict[str, Any]]:
    """Generated clips beside the source's training clips, both as they are stored: the ratios of their means,
    and their histograms."""
    ours, theirs = statistics(sample(dataset, dataset.rows)), statistics(sample(real, real.split("train")))
    ratios = {
        "events_per_clip_ratio": float(ours.events_per_second.mean() / theirs.events_per_second.mean()),
        "on_share_ratio": float(ours.on_share.mean() / max(theirs.on_share.mean(), 1e-9)),
    }
    return ratios, distributions(ours, theirs)


def write_measures(path: Path, values: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), DIGITS))
    with new_file(path) as partial:
        partial.write_text(json.dumps(rounded, indent=2) + "\n")
