"""Describe a motion in words, get a labelled event-camera dataset."""

from importlib import import_module
from typing import Any

# Resolved on first use, so that reading a dataset never pays for importing a model.
_PUBLIC = {
    "Clip": ("evsynth.events.clip", "Clip"),
    "Sensor": ("evsynth.events.clip", "Sensor"),
    "UserError": ("evsynth.errors", "UserError"),
    "denoise": ("evsynth.cleaning", "denoise"),
    "generate": ("evsynth.workspace.generate", "generate"),
    "open": ("evsynth.formats.loading", "open_dataset"),
    "read": ("evsynth.formats.recordings", "read"),
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'evsynth' has no attribute {name!r}")
    module, attribute = _PUBLIC[name]
    return getattr(import_module(module), attribute)


def __dir__() -> list[str]:
    return sorted(_PUBLIC)
