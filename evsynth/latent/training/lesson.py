"""What a denoiser can learn from."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evsynth.formats.dataset import Dataset
from evsynth.latent.settings import DiffusionTraining
from evsynth.training.settings import Augmentation

if TYPE_CHECKING:
    from evsynth.text.encoder import TextEncoder


class Lesson(NamedTuple):
    clips: Dataset
    wordings: Mapping[str, Sequence[str]]
    """Each class's prompts."""
    encoder: "TextEncoder"
    settings: DiffusionTraining
    augmentation: Augmentation
