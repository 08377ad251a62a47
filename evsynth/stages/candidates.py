"""What `synthesize` and `evaluate` share: the workspace's models, set up to make and judge candidates."""

from collections.abc import Mapping, Sequence

from evsynth.formats.dataset import Dataset
from evsynth.models.store import Model
from evsynth.quality.gate import Gate
from evsynth.settings.schema import Settings
from evsynth.synthesis.block import BlockMaker
from evsynth.synthesis.prompter import Prompter
from evsynth.synthesis.sampler import Sampler
from evsynth.workspace import Workspace


def block_maker(
    workspace: Workspace, settings: Settings, prompts: Mapping[str, Sequence[str]], seed: int
) -> BlockMaker:
    generator, classifier = (
        Model(workspace.model("diffusion")),
        Model(workspace.model("classifier")).classifier,
    )
    prompter, duration_us = Prompter(generator), settings.dataset.duration_us
    return BlockMaker(
        Sampler(generator.codec, generator.denoiser, settings.sampling, duration_us, settings.augmentation),
        settings.cleaning,
        Gate(classifier, Dataset(workspace.real), duration_us, settings.gate),
        {name: prompter.read(wordings) for name, wordings in prompts.items()},
        seed,
    )
