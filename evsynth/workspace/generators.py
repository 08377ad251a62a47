"""Which generator serves a workspace or a command. Nothing below this chooses one."""

from collections.abc import Mapping, Sequence
from typing import Any

from evsynth.formats.dataset import MANIFEST, Dataset
from evsynth.latent.config import SHIPPED, read_config, weight_hashes
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.lineage import further_sources
from evsynth.quality.gate import Gate
from evsynth.synthesis.block import BlockMaker
from evsynth.synthesis.generator import Generator
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.training.settings import SHIPPED_START
from evsynth.workspace import Workspace
from evsynth.workspace.settings import Settings
from evsynth.workspace.starts import start_provenances


def shipped_generator(settings: Settings, duration_us: int) -> Generator:
    return LatentGenerator(Model(SHIPPED), settings.sampling, duration_us, settings.augmentation)


def own_generator(workspace: Workspace, settings: Settings, duration_us: int) -> Generator:
    curated = read_prompt_table(workspace.curated) if workspace.curated.exists() else []
    model, wordings = Model(workspace.model("diffusion")), by_class(curated, "train", "held_out")
    return LatentGenerator(model, settings.sampling, duration_us, settings.augmentation, wordings)


def trains_its_own(settings: Settings) -> bool:
    return (settings.diffusion.start, settings.diffusion.steps) != (SHIPPED_START, 0)


def all_sources(workspace: Workspace, settings: Settings, names: Sequence[str]) -> dict[str, Any]:
    """For a dataset's provenance: every further source of the workspace's models of those names."""
    own = [read_config(workspace.model(name)).provenance for name in names]
    own += [Dataset(workspace.real).provenance] if (workspace.real / MANIFEST).is_file() else []
    return further_sources(own, start_provenances(workspace, settings, ["autoencoder", *names]))


def built_credentials(workspace: Workspace, settings: Settings, generator: Generator) -> dict[str, Any]:
    """What a built dataset records of its generator and of its gate's classifier."""
    credentials = generator.credentials() | all_sources(workspace, settings, ["diffusion", "classifier"])
    credentials["models"]["classifier"] = weight_hashes(workspace.model("classifier"))["classifier"]
    return credentials


def block_maker(
    workspace: Workspace, settings: Settings, prompts: Mapping[str, Sequence[str]], seed: int
) -> BlockMaker:
    """The workspace's generator and gate, set up for each class's prompts."""
    duration_us = settings.dataset.duration_us
    generator = own_generator(workspace, settings, duration_us)
    gate = Gate(
        Model(workspace.model("classifier")).classifier, Dataset(workspace.real), duration_us, settings.gate
    )
    read = generator.interpreter()
    return BlockMaker(
        generator, settings.cleaning, gate, {name: read(own) for name, own in prompts.items()}, seed
    )
