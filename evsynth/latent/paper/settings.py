"""The sizes of the paper's networks."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from evsynth.sections import Section

Sizes = Annotated[list[Annotated[int, Field(ge=1, le=2**24)]], Field(min_length=1, max_length=10)]


class EncoderSpec(Section):
    bins: int = Field(default=1, ge=1, le=64)
    """Time bins for each polarity in a frame: the paper's C."""
    events: Sizes = Field(default=[128, 512, 2048, 8192, 16384])
    """Events in a frame, at each stage. Each stage has twice the side of the last, up to the sensor's."""
    widths: Sizes = Field(default=[128, 128, 128, 64, 32])
    """Channels of each stage's convolutions."""
    latent_size: int = Field(default=256, ge=1, le=4096)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    """Between the core's dense layers."""

    @model_validator(mode="after")
    def _a_width_a_stage(self) -> Self:
        if len(self.events) != len(self.widths):
            raise ValueError("needs as many events as widths")
        return self


class SparseCodecSpec(EncoderSpec):
    name: Literal["sparse"]
    span_us: int = Field(default=6_000_000, ge=1000, le=600_000_000)
    """The time that a stack of latents stands for, in microseconds."""
    frames: int = Field(default=256, ge=1, le=4096)
    """Rows of a stack. Frames past these are lost."""
    growing: bool = True
    """Train stage by stage and then fine-tune; false trains the last stage whole."""
    warm_up: bool = True
    """Start each stage on frames that are full of events."""


class EncoderClassifierSpec(EncoderSpec):
    name: Literal["encoder"]


class UNetSpec(Section):
    name: Literal["unet"]
    widths: list[Annotated[int, Field(ge=8, le=4096, multiple_of=8)]] = Field(
        default=[128, 128, 256, 256, 512, 512], min_length=1, max_length=10
    )
    """Channels of each block. The last but one has self-attention, and the middle attends to the prompt."""
    layers: int = Field(default=2, ge=1, le=16)
    """Residual layers in a block."""
    unconditional: float = Field(default=0.5, ge=0, le=1)
    """Share of the training stacks that get the empty prompt."""
