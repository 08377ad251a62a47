"""The section `source`."""

from typing import Literal

from pydantic import Field

from evsynth.sections import MAX_SEED, Seconds, Section, Share

MAX_CLASSES = 1000


class SourceSettings(Section):
    name: str = "simulator"
    """Where the training clips come from; its prompts are in prompts/<name>.yaml."""
    data: str | None = None
    """Its folder or archive; for the simulator, the gesture file."""
    sensor: str | None = None
    """WxH, for files that do not give it."""
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    """s, ms, us or ns, for files that do not settle it."""
    stream: str | int | None = None
    """The camera to read, by name or by its place from 0, for files that have several."""
    classes: list[str] = Field(default=[], max_length=MAX_CLASSES)
    """In the order of their labels."""
    size: str | None = None
    """WxH that recordings are scaled to; null keeps the source's."""
    clip_seconds: Seconds = 3.0
    """Length that long recordings are cut to."""
    validation_share: Share = 0.1
    """Share of each class's training people or recordings that nothing is trained on."""
    pretrain: str | None = None
    """A folder or archive of unlabelled recordings, which only the autoencoder learns from."""
    pretrain_sensor: str | None = None
    """WxH, for those of them that do not give it."""
    clips_per_class: int | None = Field(default=None, ge=2, le=100_000)
    """Clips that the simulator makes; null makes 16 to compare with, or 100 where a network trains."""
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """Draws the simulator's performers."""

    @property
    def clip_us(self) -> int:
        return round(self.clip_seconds * 1e6)
