"""The sections `text` and `curate`."""

from evsynth.sections import Section, Share


class TextModel(Section):
    name: str = "microsoft/xclip-base-patch32"
    """An X-CLIP model on the Hugging Face Hub, or a folder that holds one."""
    revision: str | None = None
    """A branch or commit; null takes the main branch, and a trained model records the commit."""


class Curation(Section):
    held_out_share: Share = 0.2
    """Share of each class's wordings that is set aside to evaluate on."""
