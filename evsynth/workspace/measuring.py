"""The measures of a build that take long, and are therefore remembered."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from evsynth.formats.dataset import Dataset
from evsynth.latent.model import Model
from evsynth.latent.reconstruction import reconstruction
from evsynth.quality.classifier import Recogniser
from evsynth.quality.evaluation import realism, recognition, sample
from evsynth.quality.usefulness import usefulness
from evsynth.synthesis.fill import ungated
from evsynth.synthesis.generator import clip_seed
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.loop import Run
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import as_built
from evsynth.workspace.generators import block_maker
from evsynth.workspace.paths import MODELS
from evsynth.workspace.scratch import data_digest, remembered, resumable
from evsynth.workspace.settings import Settings
from evsynth.workspace.training import trained_classifier

GENERATOR = ["data/prompts.parquet", *(f"data/models/{name}" for name in MODELS)]


class Measuring:
    """Each part's result is kept under its own inputs, so a dataset that grows is not measured afresh."""

    def __init__(self, workspace: Workspace, settings: Settings, real: Dataset, dataset: Dataset) -> None:
        self.workspace, self.settings, self.real, self.dataset = workspace, settings, real, dataset
        own_inputs = [*GENERATOR, "data/synthesis", "sampling", "cleaning"]
        self.scratch = resumable(workspace, settings, "evaluate", but=own_inputs)
        self.generator = [
            data_digest(workspace, (workspace.root / path for path in GENERATOR)),
            as_built(settings, dataset).model_dump(include={"sampling", "cleaning"}),
        ]

    def models(self) -> dict[str, Any]:
        return remembered(self.scratch / "models", self.generator, lambda _: self._models())

    def clips(self) -> dict[str, Any]:
        first = self.dataset.first(self.settings.evaluate.measured_clips * len(self.dataset.classes))
        # The gate's scores vouch for a clip's events, in whichever file it lies.
        rows = [first.cells(row) | {"file": None} for row in first.rows]
        return remembered(self.scratch / "clips", [self.generator, rows], partial(self._clips, first))

    def _models(self) -> dict[str, Any]:
        real, settings, prompts = self.real, self.settings, read_prompt_table(self.workspace.curated)
        trained, held_out = by_class(prompts, "train"), by_class(prompts, "held_out")
        unseen = {name: held_out[name] or trained[name] for name in real.classes}
        maker = block_maker(self.workspace, settings, unseen, clip_seed(settings.seed))
        made = ungated(
            maker.fitted(self.dataset.provenance), settings.evaluate.clips_per_class, settings.compute
        )
        before_gate, confusion = recognition(made, self._on_source, real.classes)
        statuses = Counter(prompt.status for prompt in prompts)
        refused = [
            one for name, own in maker.requests.items() if held_out[name] for one in own if one.refusal
        ]
        codec, rng = Model(self.workspace.model("autoencoder")).codec, np.random.default_rng(settings.seed)
        return {
            "curation": {
                "prompts": len(prompts),
                "dropped": statuses["dropped"],
                "held_out": statuses["held_out"],
                "held_out_refused": len(refused),
            },
            "autoencoder": reconstruction(
                codec, sample(real, real.split("validation") or real.split("train")), rng
            ),
            "before_gate": before_gate,
            "confusion": confusion,
        }

    def _clips(self, clips: Dataset, scratch: Path) -> dict[str, Any]:
        ratios, histograms = realism(clips, self.real)
        taught = usefulness(
            self.real, clips, self._on_source, lambda sets, name: self._trained(sets, scratch / name)
        )
        return {"usefulness": taught, "realism": ratios, "distributions": histograms}

    @cached_property
    def _on_source(self) -> Recogniser:
        return self._trained([self.real], self.scratch / "source.safetensors")

    def _trained(self, datasets: Sequence[Dataset], checkpoint: Path) -> Recogniser:
        """All get the same network, seed, steps and augmentation."""
        settings = self.settings
        run = Run(clip_seed(settings.seed), checkpoint, settings.compute.checkpoint_seconds)
        return trained_classifier(datasets, settings.evaluate, settings.augmentation, run)[0]
