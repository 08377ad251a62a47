"""What cleaning does to what a dataset teaches: python benchmarks/cleaning_usefulness.py WORKSPACE

The workspace must be built. Classifiers learn from its model's clips, and are scored on the source's
validation clips. `gestures.py usefulness` does the same for the shipped model.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch

from evsynth.cleaning import denoise
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.models.classifier import Classifier
from evsynth.stages.configuration import load_settings
from evsynth.stages.generate import Request
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.classifier import train_classifier
from evsynth.training.loop import Run
from evsynth.workspace import Workspace

workspace = Workspace.require(Path(sys.argv[1]))
settings, real = load_settings(workspace), Dataset(workspace.real)
prompts = [
    prompt for own in by_class(read_prompt_table(workspace.curated), "train").values() for prompt in own[:25]
]
raw = list(Request(prompts, 4, None, 0, workspace.root).clips())
cleaned = [(denoise(clip), row) for clip, row in raw]
print(
    f"Cleaning removes {1 - sum(len(c) for c, _ in cleaned) / sum(len(c) for c, _ in raw):.1%} of the events"
)
for kind, clips in {"not cleaned": raw, "cleaned": cleaned}.items():
    with tempfile.TemporaryDirectory() as scratch:
        labelled = (
            (c, {"label": real.classes.index(row["class_name"]), "split": "train"}) for c, row in clips
        )
        write_dataset(Path(scratch), labelled, real.classes, {})
        torch.manual_seed(0)
        classifier = Classifier(settings.evaluate.network, raw[0][0].sensor, real.classes)
        run = Run(0, Path(scratch, "checkpoint"))
        train_classifier(classifier, [Dataset(scratch)], settings.evaluate, settings.augmentation, run)
    scored = [(classifier.probabilities(real.clip(row)), row["label"]) for row in real.split("validation")]
    right, loss = sum(p.argmax() == k for p, k in scored), -np.mean([np.log(p[k]) for p, k in scored])
    print(f"{kind}: {right} of {len(scored)}, log loss {loss:.3f}")
