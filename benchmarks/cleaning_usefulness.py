"""What cleaning does to what a dataset teaches: python benchmarks/cleaning_usefulness.py WORKSPACE

The workspace must be built. Classifiers learn from its model's clips, and are scored on the source's
validation clips. `gestures.py usefulness` does the same for the shipped model.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from builds import taught

from evsynth.cleaning import denoise
from evsynth.formats.dataset import Dataset
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings
from evsynth.workspace.generate import Generation

workspace = Workspace.require(Path(sys.argv[1]))
settings, real = load_settings(workspace), Dataset(workspace.real)
prompts = [
    prompt for own in by_class(read_prompt_table(workspace.curated), "train").values() for prompt in own[:25]
]
raw = list(Generation(prompts, 4, None, 0, workspace.root).clips())
cleaned = [(denoise(clip), row) for clip, row in raw]
print(
    f"Cleaning removes {1 - sum(len(c) for c, _ in cleaned) / sum(len(c) for c, _ in raw):.1%} of the events"
)
for kind, clips in {"not cleaned": raw, "cleaned": cleaned}.items():
    with tempfile.TemporaryDirectory() as scratch:
        labelled = ((clip, row.class_name) for clip, row in clips)
        classifier = taught(Path(scratch), labelled, real.classes, settings.evaluate, settings.augmentation)
    scored = [(classifier.probabilities(real.clip(row)), row.label) for row in real.split("validation")]
    right, loss = sum(p.argmax() == k for p, k in scored), -np.mean([np.log(p[k]) for p, k in scored])
    print(f"{kind}: {right} of {len(scored)}, log loss {loss:.3f}")
