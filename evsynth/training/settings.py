"""The settings that every network's training has, and the section `augmentation`."""

from typing import Annotated, Literal, Self

from pydantic import Field

from evsynth.sections import NoiseRate, Section, Share

CLOCKED_SPANS = 8
"""A clip this short, such as a digit's three saccades, is cut only at whole spans, and so keeps its clock."""
CHECKPOINT_SECONDS = 20.0
SCRATCH, SHIPPED_START = "scratch", "shipped"
"""The starts that are no folder's name."""

Steps = Annotated[int, Field(ge=0, le=100_000_000)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
LearningRate = Annotated[float, Field(gt=0, le=1)]


class FrameSpec(Section):
    step_us: int = Field(default=25_000, ge=100, le=10_000_000)
    """Length of a frame, in microseconds."""
    frames: int = Field(default=4, ge=1, le=64)
    """Frames that the network sees at once."""
    width: int = Field(default=32, ge=4, le=1024)
    """Channels of the first convolution."""

    @property
    def span_us(self) -> int:
        return self.step_us * self.frames


class Augmentation(Section):
    shift: Share = 0.06
    """Largest shift, as a share of the sensor."""
    stretch: Share = 0.12
    """Largest stretch and shear."""
    rotation: float = Field(default=10.0, ge=0, le=180)
    """Largest rotation, in degrees."""
    bend: Share = 0.025
    """Typical smooth deformation, as a share of the sensor. Only classifiers get it."""
    dropped: float = Field(default=0.4, ge=0, le=0.95)
    """Largest share of a clip's events that is dropped. Only classifiers get it."""
    noise_hz: NoiseRate = 0.0
    """Most noise that is added, in events a second and pixel. The networks learn to ignore it."""
    time_warp: Share = 0.0
    """Largest change of speed. Only classifiers get it."""
    mixing: float = Field(default=0.0, ge=0, le=1)
    """Share of clips that are blended with another, label and all. Only classifiers get it."""
    generator_share: float = Field(default=1.0, ge=0, le=1)
    """How much of the shift, stretch and rotation the autoencoder and the diffusion model learn."""

    def scaled(self, factor: float) -> Self:
        """With warps of `factor` times the size."""
        names = ("shift", "stretch", "rotation", "bend")
        return self.model_copy(update={name: factor * getattr(self, name) for name in names})

    def for_generator(self) -> Self:
        """A generator's clips come out blurred if it must learn bent ones too."""
        return self.scaled(self.generator_share).model_copy(update={"bend": 0.0})


class Optimisation(Section):
    steps: Steps = 1200
    batch_size: BatchSize = 32
    learning_rate: LearningRate = 0.003
    optimiser: Literal["adamw", "muon"] = "adamw"
    """adamw, or muon, whose steps cost more and get further."""


class Training(Optimisation):
    start: str = SCRATCH
    """scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it."""
