"""Measure the models and the dataset. Nothing has learned from the source's test clips."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from evsynth.events.clip import Clip
from evsynth.files import new_file
from evsynth.formats.dataset import Dataset, Row
from evsynth.models.classifier import Recogniser
from evsynth.models.parts import new_classifier
from evsynth.models.store import Model
from evsynth.quality.evaluation import contents, realism, recognition, sample, sampled, yields
from evsynth.quality.measures import accuracy, recognised, reconstruction
from evsynth.quality.verdict import FEWEST_CLIPS, verdict
from evsynth.report.sheet import sheet
from evsynth.settings.schema import Settings
from evsynth.stages.candidates import block_maker
from evsynth.stages.configuration import as_built
from evsynth.stages.digests import data_digest, kept, resumable
from evsynth.synthesis.block import Block, BlockMaker
from evsynth.synthesis.executor import workers
from evsynth.synthesis.sampler import clip_seed
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.loop import Run
from evsynth.training.parts import fit
from evsynth.workspace import Workspace

SHOWN_CLASSES, SHOWN_CLIPS, SHOWN_US = 16, 6, 50_000
DIGITS = 4
UNMEASURED = {"validation_accuracy": None, "validation_clips": 0}


def run(workspace: Workspace, settings: Settings) -> None:
    """Each part's result is kept under its own inputs, so a dataset that grows is not measured afresh."""
    real, dataset = Dataset(workspace.real), Dataset(workspace.synthesis)
    models = ["data/prompts.parquet", *(f"data/models/{name}" for name in settings.starts())]
    scratch = resumable(
        workspace, settings, "evaluate", but=[*models, "data/synthesis", "sampling", "cleaning"]
    )
    on_source = cache(lambda: _trained([real], settings, scratch / "source.safetensors"))
    settings = as_built(settings, dataset)
    generator = [
        data_digest(workspace, (workspace.root / path for path in models)),
        settings.model_dump(include={"sampling", "cleaning"}),
    ]
    first = dataset.first(settings.evaluate.measured_clips * len(dataset.classes))
    # The gate's scores vouch for a clip's events, in whichever file it lies.
    clips = [row | {"file": None} for row in first.rows]
    of_models = kept(scratch / "models", generator, lambda _: _models(workspace, settings, real, on_source()))
    of_clips = kept(
        scratch / "clips", [generator, clips], lambda own: _clips(real, first, on_source(), settings, own)
    )

    gate, yield_by_class = yields(dataset)
    gate = dataset.provenance.get("gate", UNMEASURED) | gate
    metrics = {"dataset": contents(dataset), **of_models, **of_clips, "gate": gate}
    quality = {key: metrics.pop(key) for key in ("confusion", "distributions")}
    _write(workspace.metrics, metrics)
    _write(workspace.quality, quality | {"yield_by_class": yield_by_class})

    source = real.provenance["source"]
    classes = dataset.classes[:SHOWN_CLASSES]
    title = f"{'Real' if source['real'] else 'Simulated'}: {source['title']}"
    panels = {title: _first_clips(real, classes), "Generated": _first_clips(dataset, classes)}
    with new_file(workspace.comparison) as partial:
        sheet(panels, classes, min(SHOWN_US, -(-settings.dataset.duration_us // 12))).save(partial)


def _models(workspace: Workspace, settings: Settings, real: Dataset, second: Recogniser) -> dict[str, Any]:
    prompts = read_prompt_table(workspace.curated)
    trained, held_out = by_class(prompts, "train"), by_class(prompts, "held_out")
    unseen = {name: held_out[name] or trained[name] for name in real.classes}
    maker = block_maker(workspace, settings, unseen, clip_seed(settings.seed))
    before_gate, confusion = recognition(_ungated(maker, settings), second, real.classes)
    statuses, validation = Counter(prompt.status for prompt in prompts), real.split("validation")
    codec, rng = Model(workspace.model("autoencoder")).codec, np.random.default_rng(settings.seed)
    readings = (reading for name, own in maker.wordings.items() if held_out[name] for reading in own)
    return {
        "curation": {
            "prompts": len(prompts),
            "dropped": statuses["dropped"],
            "held_out": statuses["held_out"],
            "held_out_refused": sum(bool(reading.refusal) for reading in readings),
        },
        "autoencoder": reconstruction(codec, sample(real, validation or real.split("train")), rng),
        "before_gate": before_gate,
        "confusion": confusion,
    }


def _clips(
    real: Dataset, dataset: Dataset, on_source: Recogniser, settings: Settings, scratch: Path
) -> dict[str, Any]:
    ratios, histograms = realism(dataset, real)
    usefulness = _usefulness(real, dataset, on_source, settings, scratch)
    return {"usefulness": usefulness, "realism": ratios, "distributions": histograms}


def _usefulness(
    real: Dataset, dataset: Dataset, on_source: Recogniser, settings: Settings, scratch: Path
) -> dict[str, Any]:
    """What the dataset teaches alone, and what it adds to real clips. Nothing has learned from the
    validation clips, so they stand in for the verdict where there are no test clips."""
    test = real.split("test")
    scores: dict[str, Any] = {
        "test_clips": len(test),
        "trained_on_generated": None,
        "trained_on_source": accuracy(on_source, real, test),
    }
    if test:
        scores["trained_on_generated"] = accuracy(
            _trained([dataset], settings, scratch / "alone"), real, test
        )
    if real.provenance["source"]["real"]:
        unseen = sampled(test or real.split("validation"))
        alone, both = list[bool](), list[bool]()
        if len(unseen) >= FEWEST_CLIPS:
            on_both = _trained([real, dataset], settings, scratch / "both")
            alone, both = (recognised(classifier, real, unseen) for classifier in (on_source, on_both))
        scores |= {"verdict": verdict(alone, both), "verdict_clips": len(unseen)}
        if both:
            scores |= {"real_alone": sum(alone) / len(alone), "real_and_generated": sum(both) / len(both)}
    return scores


def _trained(datasets: list[Dataset], settings: Settings, checkpoint: Path) -> Recogniser:
    """A new classifier. All get the same network, seed, steps and augmentation."""
    seed, first = clip_seed(settings.seed), datasets[0]
    torch.manual_seed(seed)
    classifier = new_classifier(settings.evaluate.network, first.clip(first.rows[0]).sensor, first.classes)
    run = Run(seed, checkpoint, settings.compute.checkpoint_seconds)
    fit(classifier, datasets, settings.evaluate, settings.augmentation, run)
    return classifier


def _ungated(maker: BlockMaker, settings: Settings) -> Iterator[tuple[Clip, Row]]:
    wanted = settings.evaluate.clips_per_class
    numbers = range(-(-wanted // maker.sampler.block_size))
    with workers(maker, settings.compute) as pool:
        for block in pool.map(
            Block(label, number) for label in range(len(maker.wordings)) for number in numbers
        ):
            yield from ((c.clip, c.row) for c in block if c.row["candidate"] < wanted)


def _first_clips(dataset: Dataset, classes: list[str]) -> list[list[Clip]]:
    rows = dataset.split("train")
    return [
        [dataset.clip(row) for row in [r for r in rows if r["class_name"] == name][:SHOWN_CLIPS]]
        for name in classes
    ]


def _write(path: Path, values: dict[str, Any]) -> None:
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), DIGITS))
    with new_file(path) as partial:
        partial.write_text(json.dumps(rounded, indent=2) + "\n")
