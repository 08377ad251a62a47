"""Add what people read to a folder that holds a manifest and its shards."""

from pathlib import Path

from evsynth.formats.dataset import Dataset
from evsynth.report.build import Build
from evsynth.report.card import card
from evsynth.report.facts import describe


def write_report(folder: Path, build: Build | None = None) -> None:
    """The same inputs give the same bytes."""
    dataset = Dataset(folder)
    facts = describe(dataset, build.metrics if build else None)
    (folder / "README.md").write_bytes(card(dataset, facts).encode())
