"""The names and sizes of networks, as `params.yaml` and a model's `config.json` both give them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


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


class TextModel(Section):
    name: str = "microsoft/xclip-base-patch32"
    """An X-CLIP model on the Hugging Face Hub, or a folder that holds one."""
    revision: str | None = None
    """A branch or commit; null takes the main branch, and a trained model records the commit."""
