"""Measure the models and the dataset. Only this stage reads the source's test clips."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from evsynth.events.clip import Clip
from evsynth.files import new_file
from evsynth.formats.dataset import Dataset, Row
from evsynth.models.classifier import Classifier
from evsynth.models.store import Model
from evsynth.quality.evaluation import contents, realism, recognition, sample, yields
from evsynth.quality.measures import accuracy, reconstruction
from evsynth.report.sheet import sheet
from evsynth.settings.schema import Settings
from evsynth.stages.candidates import block_maker
from evsynth.stages.digests import data_digest, resumable
from evsynth.synthesis.block import Block, BlockMaker
from evsynth.synthesis.executor import workers
from evsynth.synthesis.sampler import clip_seed
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.classifier import train_classifier
from evsynth.training.loop import Run
from evsynth.workspace import Workspace

SHOWN_CLASSES, SHOWN_CLIPS = 16, 6
DIGITS = 4


def run(workspace: Workspace, settings: Settings) -> None:
    real, dataset = Dataset(workspace.real), Dataset(workspace.synthesis)
    prompts = read_prompt_table(workspace.curated)
    # The checkpoints stay: what the source's clips teach does not change with the dataset.
    scratch = resumable(workspace, settings, "evaluate", but=["data/synthesis"])
    on_source = _trained(real, settings, scratch / "source.safetensors")
    on_generated = None
    if real.split("test"):
        checkpoint = scratch / f"{data_digest(workspace, [workspace.synthesis])[:16]}.safetensors"
        on_generated = _trained(dataset, settings, checkpoint)
        checkpoint.unlink()

    trained, held_out = by_class(prompts, "train"), by_class(prompts, "held_out")
    unseen = {name: held_out[name] or trained[name] for name in dataset.classes}
    maker = block_maker(workspace, settings, unseen, clip_seed(settings.seed))
    before_gate, confusion = recognition(_ungated(maker, settings), on_source, dataset.classes)
    gate, yield_by_class = yields(dataset)
    source = real.provenance["source"]
    ratios, histograms = realism(dataset, real, 0 if source["real"] else settings.sampling.noise_hz)
    statuses = Counter(prompt.status for prompt in prompts)
    validation, test = real.split("validation"), real.split("test")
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
        "usefulness": {
            "test_clips": len(test),
            "trained_on_generated": on_generated and accuracy(on_generated, real, test),
            "trained_on_source": accuracy(on_source, real, test),
        },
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
        sheet(panels, classes, 2 * codec.spec.step_us).save(partial)


def _trained(dataset: Dataset, settings: Settings, checkpoint: Path) -> Classifier:
    """A new classifier. The source and the dataset get the same network, seed, steps and augmentation."""
    seed = clip_seed(settings.seed)
    torch.manual_seed(seed)
    classifier = Classifier(settings.evaluate.network, dataset.clip(dataset.rows[0]).sensor, dataset.classes)
    train_classifier(classifier, dataset, settings.evaluate, settings.augmentation, Run(seed, checkpoint))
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
