"""The sections `dataset`, `cleaning` and `compute`."""

from typing import Literal

from pydantic import Field

from evsynth.sections import MAX_CLIPS, Seconds, Section, Share
from evsynth.training.settings import CHECKPOINT_SECONDS


class DatasetSettings(Section):
    clips_per_class: int = Field(default=100, ge=1, le=MAX_CLIPS)
    """Raise it later, and only the new clips are made."""
    seconds: Seconds = 6.0
    """Each clip's length."""
    validation_share: Share = 0.1
    """Share of each class's clips that are in the split `validation`."""
    license: str | None = Field(default=None, max_length=200)
    """The licence on the card, such as CC-BY-4.0; null takes the source's."""
    description: str | None = Field(default=None, max_length=100_000)
    """Your own words on the card, as plain text."""

    @property
    def duration_us(self) -> int:
        return round(self.seconds * 1e6)


class Cleaning(Section):
    method: Literal["trace", "paper", "none"] = "trace"
    """How noise is cut from the clips: trace, paper or none."""


class Compute(Section):
    scheduler: str | None = None
    """null synthesizes in this process; `local` or an address such as tcp://host:8786 uses Dask."""
    workers: int | None = Field(default=None, ge=1, le=4096)
    """Blocks that this machine works on at once; null takes every core."""
    checkpoint_seconds: float = Field(default=CHECKPOINT_SECONDS, ge=0)
    """Least time between two checkpoints of a training run."""
