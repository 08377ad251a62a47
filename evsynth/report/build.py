"""What a pipeline run knows beyond the dataset itself."""

from dataclasses import dataclass
from typing import Any

from evsynth.formats.dataset import Dataset


@dataclass(frozen=True)
class Build:
    prompts: list[dict[str, Any]]
    """`prompt`, `class_name`, `status` (train, held_out or dropped), `reason`, `umap_x` and `umap_y`."""
    metrics: dict[str, Any]
    """The content of `metrics.json`."""
    quality: dict[str, Any]
    """`confusion` (asked by recognised, before the gate), `yield_by_class` and `distributions`."""
    rejects: Dataset
    """A few refused candidates, with a column `reason`. Never copies of real clips."""
    uncleaned: Dataset
    """A few accepted clips as they were before cleaning, under the same `clip_id`."""
