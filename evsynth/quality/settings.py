"""The sizes and the training of a classifier, and the section `gate`."""

from typing import Literal

from pydantic import Field

from evsynth.sections import Section
from evsynth.training.settings import FrameSpec, Optimisation


class ClassifierSpec(FrameSpec):
    name: Literal["convolutional"] = "convolutional"
    side: int = Field(default=48, ge=1, le=1024)
    """Pixels are pooled into at most this many cells a side."""


class ClassifierFit(Optimisation):
    runs: int = Field(default=8, ge=1, le=1000)
    """Runs of frames that a training excerpt has at most."""


class GateSettings(Section):
    min_rate: float = Field(default=0.5, ge=0)
    """Empty: fewer events a second than this times the quietest training clip's."""
    max_rate: float = Field(default=2.0, gt=0)
    """Saturated: more than this times the busiest one's."""
    check_class: bool = True
    """Refuse a clip that the classifier takes for another class, and stop if it cannot tell two apart."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """Unsure: where the class is checked, the classifier gives it less than this probability."""
    duplicate_margin: float = Field(default=1.0, ge=0)
    """Duplicate: nearer to an accepted clip than this times the distance that Poisson noise makes."""
    min_yield: float = Field(default=0.1, ge=0.001, le=1)
    """The build stops at a class of which a smaller share passes."""
