"""What the card, the Croissant record and the browser all say of a dataset, worded once."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from evsynth.formats.dataset import Dataset

COLUMNS = {
    "clip_id": "The clip's number, which joins the manifest and the events",
    "label": "The class, counted from 0",
    "class_name": "The class by name",
    "prompt": "The text that the clip was generated from",
    "seed": "The seed that the clip was generated from",
    "width": "The sensor's width in pixels",
    "height": "The sensor's height in pixels",
    "duration_us": "The clip's length in microseconds",
    "n_events": "The number of events in the clip",
    "split": "The part of the dataset that the clip belongs to",
    "group": "The person or recording, for real clips",
    "file": "The shard that holds the clip's events",
    "row_group": "The row group of that shard",
    "candidate": "The clip's place among its class's candidates, the refused ones included",
    "confidence": "The gate classifier's probability for the label",
    "copy_distance": "Distance to the nearest training clip, in copy thresholds: under 1 is a copy",
    "nearest_clip": "That training clip's number in the workspace that built the dataset",
    "removed_share": "The share of events that cleaning removed",
    "noise_hz": "Uniform sensor noise that was added last, in events a second and pixel",
    "reason": "Why the gate refused the clip",
    "predicted_class": "The class that the gate's classifier recognised",
    "t": "Microseconds from the clip's start, sorted",
    "x": "The pixel's column, from the left",
    "y": "The pixel's row, from the top",
    "p": "Polarity: 1 is ON, 0 is OFF",
}

# Section and key in the metrics, how to print the value, and what it is. `{clips}` is "real" or "simulated".
MEASURES = [
    ("usefulness", "verdict", "", "Adding this dataset to the real clips"),
    ("usefulness", "real_alone", ".1%", "Unseen real clips recognised, trained on the augmented real ones"),
    ("usefulness", "real_and_generated", ".1%", "The same, trained on those and this dataset"),
    ("usefulness", "trained_on_generated", ".1%", "Accuracy on {clips} test clips, trained on this dataset"),
    ("usefulness", "trained_on_source", ".1%", "The same, trained on the {clips} training clips"),
    ("usefulness", "test_clips", ",", "Test clips"),
    ("before_gate", "accuracy", ".1%", "Recognised before the gate, on wordings set aside from training"),
    ("before_gate", "second_classifier_accuracy", ".1%", "The same, by a second classifier"),
    ("before_gate", "clips", ",", "Clips generated from those wordings"),
    ("gate", "yield", ".1%", "Candidates that passed the gate"),
    ("gate", "copy_share", ".1%", "Candidates refused as copies of a training clip"),
    ("gate", "candidates", ",", "Candidates"),
    ("gate", "validation_accuracy", ".1%", "Accuracy of the gate's classifier on {clips} validation clips"),
    ("gate", "validation_clips", ",", "Validation clips"),
    ("autoencoder", "f1", ".2f", "F1 of the autoencoder"),
    ("autoencoder", "f1_all_on", ".2f", "F1 of an output with every pixel on"),
    ("autoencoder", "event_ratio", ".2f", "Events out of the autoencoder, over events in"),
    ("realism", "events_per_clip_ratio", ".2f", "Events a second, generated over {clips}"),
    ("realism", "on_share_ratio", ".2f", "Share of ON events, generated over {clips}"),
]
# The count that each share rests on. Under FEW clips, a share is given as "26 of 28".
COUNTS = {
    "real_alone": "verdict_clips",
    "real_and_generated": "verdict_clips",
    "trained_on_generated": "test_clips",
    "trained_on_source": "test_clips",
    "accuracy": "clips",
    "second_classifier_accuracy": "clips",
    "yield": "candidates",
    "copy_share": "candidates",
    "validation_accuracy": "validation_clips",
}
FEW = 200
RECIPE = ("evsynth", "text_model", "models", "settings")


@dataclass(frozen=True)
class Facts:
    """Every field is plain text, which whoever shows it must escape."""

    title: str
    summary: str
    terms: str
    license: str | None
    url: str | None
    synthetic: bool
    splits: dict[str, int]
    measures: list[tuple[str, str]]
    limits: list[str]
    recipe: dict[str, str]


def describe(dataset: Dataset, metrics: dict[str, Any] | None = None) -> Facts:
    refused = {"reason", "candidate"} <= set(dataset.manifest.column_names)
    kind = "refused" if refused else str(dataset.provenance.get("kind"))
    given = dataset.provenance.get("source")
    source = _flatten(given if isinstance(given, dict) else {"name": given})
    name = source.get("title") or source.get("name")
    clips = {"True": "real", "False": "simulated"}.get(source.get("real", ""), "source")
    synthetic = kind in ("built", "generated", "refused")
    url = source.get("url") or ""
    return Facts(
        title=_title(name, synthetic),
        summary=f"{_size(dataset)} {_origin(kind, name, clips)}".strip(),
        terms=_terms(source, name, synthetic),
        license=source.get("license"),
        url=url if url.startswith(("https://", "http://")) else None,
        synthetic=synthetic,
        splits=dict(sorted(Counter(str(row["split"]) for row in dataset.rows).items())),
        measures=_measures(metrics or {}, clips),
        limits=_limits(kind, clips),
        recipe=_flatten({key: dataset.provenance.get(key) for key in RECIPE}),
    )


def _title(name: str | None, synthetic: bool) -> str:
    if synthetic:
        return "Generated event clips" + (f", modelled on {name}" if name else "")
    return "Event clips" + (f" from {name}" if name else "")


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _size(dataset: Dataset) -> str:
    sensors = {(row["width"], row["height"]) for row in dataset.rows}
    sensor = ", {}×{} pixels".format(*min(sensors)) if len(sensors) == 1 else ""
    classes = len({row["label"] for row in dataset.rows} - {None})
    events = sum(row["n_events"] for row in dataset.rows)
    seconds = sum(row["duration_us"] for row in dataset.rows) / 1e6
    return (
        f"{_count(len(dataset), 'clip', 'clips')} in {_count(classes, 'class', 'classes')}"
        f"{sensor}: {events:,} events over {seconds:,.1f} s."
    )


def _origin(kind: str, name: str | None, clips: str) -> str:
    of = f"{clips} clips" + (" only" if clips == "simulated" else "") + (f" ({name})" if name else "")
    generated = f"evsynth generated them from text prompts, with a model trained on {of}."
    return {
        "built": f"{generated} Each passed a gate.",
        "generated": f"{generated} They were neither cleaned nor gated.",
        "refused": f"{generated} The gate refused them all, so do not train on them.",
        "ingested": f"They are {of}.",
    }.get(kind, "")


def _terms(source: dict[str, str], name: str | None, synthetic: bool) -> str:
    if not name:
        return "The dataset does not record its source or its terms. Ask its maker before you share it."
    credit = f"The source is {name}" + (f" ({source['credit']})" if source.get("credit") else "")
    if source.get("real") == "False" and not source.get("license"):
        return f"{credit}. No recording went into these clips, so no data set's terms apply."
    if not source.get("license"):
        return f"{credit}. Its terms are not recorded: find them out before you share this dataset."
    derived = " The generator learned from it, so keep to those terms and give that credit."
    return f"{credit}, under {source['license']}.{derived if synthetic else ''}"


def _measures(metrics: dict[str, Any], clips: str) -> list[tuple[str, str]]:
    measures = []
    for section, key, style, text in MEASURES:
        values = metrics.get(section) or {}
        value, count = values.get(key), values.get(COUNTS.get(key))
        if value is None:
            continue
        if isinstance(value, str):
            shown = value
        elif count and count < FEW:
            shown = f"{round(value * count)} of {count}"
        else:
            shown = format(value, style)
        measures.append((text.format(clips=clips), shown))
    return measures


def _limits(kind: str, clips: str) -> list[str]:
    if kind not in ("built", "generated"):
        return []
    limits = [
        "No camera recorded these clips. Train on them, and test on real recordings.",
        "A label says what the prompt asked for. No person has checked it.",
        "The generator knows only the classes, sensor and scenes of its source.",
    ]
    if kind == "built":
        limits.append("The gate keeps what its classifier recognises, so hard cases are rarer than in life.")
    else:
        limits.append("Nothing has checked that a clip shows its class, or is no copy of a training clip.")
    if clips == "simulated":
        limits.append("The source is simulated, so no figure here says how a model does on real recordings.")
    return limits


def _flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}"] = str(value)
    return flat
