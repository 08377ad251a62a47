"""The workspace's models, set up to make and judge candidates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from evsynth.formats.dataset import MANIFEST, Dataset
from evsynth.lineage import further_sources
from evsynth.models.config import read_config
from evsynth.models.store import Model
from evsynth.quality.gate import Gate
from evsynth.settings.schema import Settings
from evsynth.stages.starts import start_provenances
from evsynth.synthesis.block import BlockMaker
from evsynth.synthesis.prompter import Prompter
from evsynth.synthesis.sampler import Sampler
from evsynth.text.prompt_table import read_prompt_table
from evsynth.workspace import Workspace


def own_prompter(workspace: Workspace, model: Model) -> Prompter:
    """The prompts that a workspace has curated tell what its own classes show."""
    known = read_prompt_table(workspace.curated) if workspace.curated.exists() else []
    prompts: dict[str, list[str]] = defaultdict(list)
    for prompt in known:
        if prompt.status != "dropped":
            prompts[prompt.class_name].append(prompt.prompt)
    return Prompter(model, prompts)


def credentials(workspace: Workspace, settings: Settings, names: Sequence[str]) -> dict[str, Any]:
    """What a dataset records of the workspace's generator, with every source of the models of those names."""
    own = [read_config(workspace.model(name)).provenance for name in names]
    own += [Dataset(workspace.real).provenance] if (workspace.real / MANIFEST).is_file() else []
    starts = start_provenances(workspace, settings, ["autoencoder", *names])
    return Model(workspace.model("diffusion")).credentials() | further_sources(own, starts)


def block_maker(
    workspace: Workspace, settings: Settings, prompts: Mapping[str, Sequence[str]], seed: int
) -> BlockMaker:
    generator, classifier = (
        Model(workspace.model("diffusion")),
        Model(workspace.model("classifier")).classifier,
    )
    prompter, duration_us = own_prompter(workspace, generator), settings.dataset.duration_us
    return BlockMaker(
        Sampler(generator.codec, generator.denoiser, settings.sampling, duration_us, settings.augmentation),
        settings.cleaning,
        Gate(classifier, Dataset(workspace.real), duration_us, settings.gate),
        {name: prompter.read(wordings) for name, wordings in prompts.items()},
        seed,
    )
