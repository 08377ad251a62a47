"""The names and sizes of the networks, as `params.yaml` and a model's `config.json` both give them, and the
sections `autoencoder`, `diffusion` and `sampling`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag

from evsynth.latent.paper.settings import EncoderClassifierSpec, SparseCodecSpec, UNetSpec
from evsynth.quality.settings import ClassifierSpec
from evsynth.sections import NoiseRate, Section
from evsynth.training.settings import BatchSize, FrameSpec, LearningRate, Steps, Training

MAX_DEFORMATION = 3.0
PUBLISHED = ("sparse", "unet", "encoder")
"""The names of the paper's networks, which have sizes of their own kind."""


class CodecSpec(FrameSpec):
    name: Literal["poisson", "poisson-grid"] = "poisson"
    """poisson has one latent for a small sensor, and poisson-grid one for each 16×16 pixels."""
    latent_size: int = Field(default=64, ge=1, le=4096)
    """Numbers in a latent of those frames."""


class ReaderSpec(Section):
    name: Literal["attention"] = "attention"
    text_size: int
    width: int = 128
    layers: int = 0
    """Convolutions over neighbouring tokens, which tell "left hand" from "left side"."""
    min_confidence: float = 0.5
    """A prompt is refused when no class reaches this probability."""


class DenoiserSpec(Section):
    name: Literal["transformer"] = "transformer"
    window: int = Field(default=32, ge=2, le=1024)
    """Latents that it sees at once; longer clips are continued window by window."""
    width: int = Field(default=192, ge=32, le=4096, multiple_of=32)
    layers: int = Field(default=4, ge=1, le=64)


def kind_of(network: Any) -> str:
    name = network.get("name") if isinstance(network, dict) else getattr(network, "name", None)
    return "published" if name in PUBLISHED else "own"


AnyCodecSpec = Annotated[
    Annotated[CodecSpec, Tag("own")] | Annotated[SparseCodecSpec, Tag("published")], Discriminator(kind_of)
]
AnyDenoiserSpec = Annotated[
    Annotated[DenoiserSpec, Tag("own")] | Annotated[UNetSpec, Tag("published")], Discriminator(kind_of)
]
AnyClassifierSpec = Annotated[
    Annotated[ClassifierSpec, Tag("own")] | Annotated[EncoderClassifierSpec, Tag("published")],
    Discriminator(kind_of),
]


class AutoencoderTraining(Training):
    steps: Steps = 3500
    divergence_weight: float = Field(default=1.0, gt=0, le=1000)
    """Higher gives smoother latents, which hold less detail."""
    network: AnyCodecSpec = CodecSpec()


class DiffusionTraining(Training):
    steps: Steps = 4500
    batch_size: BatchSize = 128
    learning_rate: LearningRate = 0.002
    reader_steps: int = Field(default=400, ge=1, le=1_000_000)
    """Steps that first teach it which class a prompt asks for, and what to refuse."""
    reader_examples: int = Field(default=600, ge=0, le=100_000)
    """Rewordings, and as many near misses, that are made up from the prompts for those steps."""
    latents: int = Field(default=70_000, ge=0, le=1_000_000_000)
    """Latents that it learns from: those of every clip, then of augmented versions up to this number."""
    network: AnyDenoiserSpec = DenoiserSpec()


class Sampling(Section):
    steps: int = Field(default=10, ge=1, le=1000)
    guidance: float = Field(default=1.5, ge=0, le=30)
    """Higher gives clips that are easier to recognise, and less varied."""
    shift: float = Field(default=1.0, ge=0.1, le=20)
    """Above 1, more of the steps go to the noisiest levels, where the motion is settled."""
    order: Literal[1, 2] = 1
    """1 takes Euler steps; 2 extrapolates from the step before, and so needs fewer."""
    deformation: float = Field(default=0.0, ge=0, le=MAX_DEFORMATION)
    """Warps each clip by this times the augmentation. Unless it is 0, a build raises it to avoid copies."""
    boost: float = Field(default=1.0, gt=0, le=100)
    """Multiplies each voxel's expected count, or its chance to fire."""
    noise_hz: NoiseRate | None = None
    """Sensor noise, in events a second and pixel, added after cleaning; null matches the source's clips."""

    def fitted(self, provenance: Mapping[str, Any]) -> Self:
        """With the deformation that a build came to."""
        return self.model_copy(update={"deformation": provenance.get("deformation", self.deformation)})
