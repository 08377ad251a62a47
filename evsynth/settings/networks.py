"""The names and sizes of networks, as `params.yaml` and a model's `config.json` both give them."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, model_validator

CLOCKED_SPANS = 8
"""A clip this short, such as a digit's three saccades, is cut only at whole spans, and so keeps its clock."""
PUBLISHED = ("sparse", "unet", "encoder")
"""The names of the paper's networks, which have sizes of their own kind."""


class Section(BaseModel):
    """A group of settings that takes no unknown key and no value of another type."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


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


class CodecSpec(FrameSpec):
    name: Literal["poisson", "poisson-grid"] = "poisson"
    """poisson has one latent for a small sensor, and poisson-grid one for each 16×16 pixels."""
    latent_size: int = Field(default=64, ge=1, le=4096)
    """Numbers in a latent of those frames."""


class ClassifierSpec(FrameSpec):
    name: Literal["convolutional"] = "convolutional"
    side: int = Field(default=48, ge=1, le=1024)
    """Pixels are pooled into at most this many cells a side."""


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


Sizes = Annotated[list[Annotated[int, Field(ge=1, le=2**24)]], Field(min_length=1, max_length=10)]


class EncoderSpec(Section):
    bins: int = Field(default=1, ge=1, le=64)
    """Time bins for each polarity in a frame: the paper's C."""
    events: Sizes = [128, 512, 2048, 8192, 16384]
    """Events in a frame, at each stage. Each stage has twice the side of the last, up to the sensor's."""
    widths: Sizes = [128, 128, 128, 64, 32]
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


class TextModel(Section):
    name: str = "microsoft/xclip-base-patch32"
    """An X-CLIP model on the Hugging Face Hub, or a folder that holds one."""
    revision: str | None = None
    """A branch or commit; null takes the main branch, and a trained model records the commit."""
