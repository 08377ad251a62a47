"""Measure the models and the dataset. Only this stage reads the source's test clips."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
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
from evsynth.stages.digests import data_digest, resumable
from evsynth.synthesis.block import Block, BlockMaker
from evsynth.synthesis.executor import workers
from evsynth.synthesis.sampler import clip_seed
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.loop import Run
from evsynth.training.parts import fit
from evsynth.workspace import Workspace

SHOWN_CLASSES, SHOWN_CLIPS, SHOWN_US = 16, 6, 50_000
DIGITS = 4


def run(workspace: Workspace, settings: Settings) -> None:
    real, dataset = Dataset(workspace.real), Dataset(workspace.synthesis)
    prompts = read_prompt_table(workspace.curated)
    # The source's checkpoint stays: what its clips teach does not change with the dataset.
    apart = ["data/synthesis", "data/prompts.parquet", "data/models/autoencoder", "data/models/diffusion"]
    scratch = resumable(
        workspace, settings, "evaluate", but=[*apart, "data/models/classifier", "sampling", "cleaning"]
    )
    on_source = _trained([real], settings, scratch / "source.safetensors")
    usefulness = _usefulness(
        real, dataset, on_source, settings, scratch / data_digest(workspace, [dataset.folder])[:16]
    )

    trained, held_out = by_class(prompts, "train"), by_class(prompts, "held_out")
    unseen = {name: held_out[name] or trained[name] for name in dataset.classes}
    maker = block_maker(workspace, settings, unseen, clip_seed(settings.seed))
    before_gate, confusion = recognition(_ungated(maker, settings), on_source, dataset.classes)
    gate, yield_by_class = yields(dataset)
    source = real.provenance["source"]
    ratios, histograms = realism(dataset, real, 0 if source["real"] else settings.sampling.noise_hz or 0)
    statuses = Counter(prompt.status for prompt in prompts)
    validation = real.split("validation")
    codec, rng = Model(workspace.model("autoencoder")).codec, np.random.default_rng(settings.seed)
    metrics = {
        "dataset": contents(dataset),
        "curation": {
            "prompts": len(prompts),
            "dropped": statuses["dropped"],
            "held_out": statuses["held_out"],
            "held_out_refused": sum(
                bool(reading.refusal)
                for name, own in maker.wordings.items()
                if held_out[name]
                for reading in own
            ),
        },
        "autoencoder": reconstruction(codec, sample(real, validation or real.split("train")), rng),
        "gate": {
            "validation_accuracy": accuracy(maker.gate.classifier, real, validation),
            "validation_clips": len(validation),
            **gate,
        },
        "before_gate": before_gate,
        "usefulness": usefulness,
        "realism": ratios,
    }
    _write(workspace.metrics, metrics)
    _write(
        workspace.quality,
        {"confusion": confusion, "yield_by_class": yield_by_class, "distributions": histograms},
    )

    classes = dataset.classes[:SHOWN_CLASSES]
    title = f"{'Real' if source['real'] else 'Simulated'}: {source['title']}"
    panels = {title: _first_clips(real, classes), "Generated": _first_clips(dataset, classes)}
    with new_file(workspace.comparison, force=True) as partial:
        sheet(panels, classes, min(SHOWN_US, -(-settings.dataset.duration_us // 12))).save(partial)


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
    shutil.rmtree(scratch, ignore_errors=True)
    return scores


def _trained(datasets: list[Dataset], settings: Settings, checkpoint: Path) -> Recogniser:
    """A new classifier. All get the same network, seed, steps and augmentation."""
    seed, first = clip_seed(settings.seed), datasets[0]
    torch.manual_seed(seed)
    classifier = new_classifier(settings.evaluate.network, first.clip(first.rows[0]).sensor, first.classes)
    fit(classifier, datasets, settings.evaluate, settings.augmentation, Run(seed, checkpoint))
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
    with new_file(path, force=True) as partial:
        partial.write_text(json.dumps(rounded, indent=2) + "\n")
