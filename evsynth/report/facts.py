"""What the card, the Croissant record and the browser all say of a dataset, worded once."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from evsynth.formats.dataset import Dataset
from evsynth.lineage import sources

COLUMNS = {
    "clip_id": "The clip's number, which joins the manifest and the events",
    "label": "The class, counted from 0",
    "class_name": "The class by name",
    "prompt": "The text that asked for the clip",
    "caption": "What the clip shows",
    "speed": "slow, medium or fast, where the prompt asked for one",
    "size": "The size of the movement, where the prompt asked for one",
    "place": "Where in the picture the performer is, where the prompt asked for that",
    "distance": "near or far, where the prompt asked for one",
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
    "deformation": "How far the clip was warped, as a multiple of the augmentation",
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
    ("gate", "validation_accuracy", ".1%", "Accuracy of the gate's classifier on {clips} clips held out"),
    ("gate", "validation_clips", ",", "Clips held out"),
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
ROLES = {
    "pretrain": "A further source, for the autoencoder, is",
    "start": "Training started from a model that had learned from",
}
RECIPE = ("evsynth", "text_model", "models", "settings")


@dataclass(frozen=True)
class Facts:
    """Every field is plain text, which whoever shows it must escape."""

    title: str
    summary: str
    description: list[str]
    """The paragraphs of its maker's own words."""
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
    source, *further = [_flatten(one) for one in sources(dataset.provenance)] or [{}]
    name, chosen = _name(source), "-".join(str(dataset.provenance.get("license") or "").split())
    licences = {one.get("license") for one in _with_terms(source, *further)}
    paragraphs = re.split(r"\n\s*\n", str(dataset.provenance.get("description") or ""))
    clips = {"True": "real", "False": "simulated"}.get(source.get("real", ""), "source")
    synthetic = kind in ("built", "generated", "refused")
    url = source.get("url") or ""
    return Facts(
        title=_title(name, synthetic),
        summary=f"{_size(dataset)} {_origin(kind, name, clips, further)}".strip(),
        description=[paragraph for paragraph in paragraphs if paragraph.strip()],
        terms=_terms(source, further, synthetic, chosen),
        license=chosen or (licences.pop() if len(licences) == 1 else None),
        url=url if url.startswith(("https://", "http://")) else None,
        synthetic=synthetic,
        splits=dict(sorted(Counter(str(row.split) for row in dataset.rows).items())),
        measures=_measures(metrics or {}, clips),
        limits=_limits(kind, clips, further, "copy_distance" in dataset.manifest.column_names),
        recipe=_flatten({key: dataset.provenance.get(key) for key in RECIPE}),
    )


def _title(name: str | None, synthetic: bool) -> str:
    if synthetic:
        return "Generated event clips" + (f", modelled on {name}" if name else "")
    return "Event clips" + (f" from {name}" if name else "")


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def _size(dataset: Dataset) -> str:
    sensors = {row.sensor for row in dataset.rows}
    sensor = ", {}×{} pixels".format(*min(sensors)) if len(sensors) == 1 else ""
    classes = len({row.label for row in dataset.rows} - {None})
    events = sum(row.n_events for row in dataset.rows)
    seconds = sum(row.duration_us for row in dataset.rows) / 1e6
    return (
        f"{_count(len(dataset), 'clip', 'clips')} in {_count(classes, 'class', 'classes')}"
        f"{sensor}: {events:,} events over {seconds:,.1f} s."
    )


def _name(source: dict[str, str]) -> str | None:
    return source.get("title") or source.get("name")


def _origin(kind: str, name: str | None, clips: str, further: list[dict[str, str]]) -> str:
    alone = clips == "simulated" and not further
    of = f"{clips} clips" + (" only" if alone else "") + (f" ({name})" if name else "")
    of += f", and {_count(len(further), 'further source', 'further sources')}" if further else ""
    generated = f"evsynth generated them from text prompts, with a model trained on {of}."
    return {
        "built": f"{generated} Each passed a gate.",
        "generated": f"{generated} They were neither cleaned nor gated.",
        "refused": f"{generated} The gate refused them all, so do not train on them.",
        "ingested": f"They are {of}.",
    }.get(kind, "")


def _terms(source: dict[str, str], further: list[dict[str, str]], synthetic: bool, chosen: str) -> str:
    offered = [f"Its maker offers this dataset under {chosen}."] if chosen else []
    if not _name(source):
        unknown = "The dataset does not record its source or its terms. Ask its maker before you share it."
        return " ".join([*offered, unknown])
    told = [f"The source is {_credit(source)}."]
    told += [f"{ROLES.get(one.get('role', ''), 'A further source is')} {_credit(one)}." for one in further]
    recorded = _with_terms(source, *further)
    if not recorded:
        told.append("No recording went into these clips, so no data set's terms apply.")
    if synthetic and any(one.get("license") for one in recorded):
        told.append("The generator learned from it, so keep to those terms and give that credit.")
    if not chosen and not all(one.get("license") for one in recorded):
        whose = "Not all of their terms are" if further else "Its terms are not"
        told.append(f"{whose} recorded: find them out before you share this dataset.")
    return " ".join(offered + told)


def _with_terms(*given: dict[str, str]) -> list[dict[str, str]]:
    """All sources but a simulator that has no licence."""
    return [one for one in given if one.get("real") != "False" or one.get("license")]


def _credit(source: dict[str, str]) -> str:
    credit = f" ({source['credit']})" if source.get("credit") else ""
    return f"{_name(source)}{credit}" + (f", under {source['license']}" if source.get("license") else "")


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


def _limits(kind: str, clips: str, further: list[dict[str, str]], checked: bool) -> list[str]:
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
        copy = "" if checked else ", or is no copy of a training clip"
        limits.append(f"Nothing has checked that a clip shows its class{copy}.")
    if any(one.get("role") == "start" and one.get("real") == "True" for one in further):
        limits.append(
            "No clip was checked for being a copy of the recordings that an earlier model learned from."
        )
    if clips == "simulated":
        limits.append("The source is simulated, so no figure here says how a model does on real recordings.")
        limits.append(
            "The source's training clips have no sensor noise. The column noise_hz gives that of these."
        )
    return limits


def _flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        elif value is not None:
            flat[f"{prefix}{key}"] = str(value)
    return flat
