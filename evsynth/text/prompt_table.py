"""Curated prompts, and the Parquet table that holds them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

Status = Literal["train", "held_out", "dropped"]


class Prompt(NamedTuple):
    prompt: str
    class_name: str
    status: Status
    reason: str | None = None
    umap_x: float = 0.0
    umap_y: float = 0.0


def write_prompt_table(path: Path, prompts: Sequence[Prompt]) -> None:
    schema = pa.schema(
        (name, pa.float64() if name.startswith("umap") else pa.string()) for name in Prompt._fields
    )
    pq.write_table(pa.Table.from_pylist([prompt._asdict() for prompt in prompts], schema), path)


def read_prompt_table(path: Path) -> list[Prompt]:
    return [Prompt(**row) for row in pq.read_table(path).to_pylist()]


def by_class(prompts: Sequence[Prompt], *statuses: Status) -> dict[str, list[str]]:
    """Every class, with its wordings of those statuses."""
    wordings: dict[str, list[str]] = {prompt.class_name: [] for prompt in prompts}
    for prompt in prompts:
        if prompt.status in statuses:
            wordings[prompt.class_name].append(prompt.prompt)
    return wordings
