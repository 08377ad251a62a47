"""The browser: one page that holds its own style, code and table of clips."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from importlib.resources import files
from typing import Any

import pyarrow.parquet as pq
from jinja2 import Environment, PackageLoader, StrictUndefined

from evsynth.errors import UserError
from evsynth.formats.dataset import REJECTED, UNREADABLE, Dataset
from evsynth.report.facts import COLUMNS, Facts
from evsynth.report.previews import pack

SCRIPTS = ("data", "dom", "player", "spacetime", "detail", "clips", "samples", "prompts", "quality", "main")
REFUSAL = ("candidate", "class_name", "prompt", "reason", "predicted_class", "confidence", "copy_distance")
LISTED_PER_REASON = 50


def page(dataset: Dataset, facts: Facts, *, chunk: int, built: bool, served: bool, nearest: bool) -> bytes:
    """`chunk` clips share a preview file. A `built` dataset has the files that tell of its build.

    A `served` page can ask for any clip in full, and with `nearest` for its nearest training clip.
    """
    shown = [name for name in dataset.manifest.column_names if name in COLUMNS.keys() - {"file", "row_group"}]
    data = {
        "facts": asdict(facts),
        "classes": dataset.classes,
        "columns": {name: list(map(_for_script, dataset.manifest[name].to_pylist())) for name in shown},
        "rejected": _rejected(dataset),
        "chunk": chunk,
        "built": built,
        "served": served,
        "nearest": nearest,
    }
    templates = files("evsynth.report") / "templates"
    code = "\n".join((templates / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    environment = Environment(
        loader=PackageLoader("evsynth.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    html = environment.get_template("page.html").render(
        facts=facts,
        built=built,
        served=served,
        rejected=data["rejected"] is not None,
        data=pack(data),
        code=code,
        code_hash=base64.b64encode(hashlib.sha256(code.encode()).digest()).decode(),
    )
    return html.encode()


def refusal(cells: Mapping[str, Any]) -> dict[str, Any]:
    """What the page tells of a refused candidate."""
    return {name: _for_script(cells.get(name)) for name in REFUSAL}


def _rejected(dataset: Dataset) -> dict[str, Any] | None:
    if REJECTED not in dataset.hashes:
        return None
    try:
        rows = pq.ParquetFile(dataset.path(REJECTED)).read().to_pylist()
    except UNREADABLE as error:
        raise UserError(f"{dataset.path(REJECTED)} is missing or damaged. Get the dataset again.") from error
    counts: Counter[str] = Counter()
    listed = []
    for row in rows:
        reason = str(row.get("reason"))
        counts[reason] += 1
        if counts[reason] <= LISTED_PER_REASON:
            listed.append(refusal(row))
    return {"counts": counts.most_common(), "rows": listed}


def _for_script(value: object) -> object:
    """JavaScript would round an integer above 2^53, such as a seed."""
    if isinstance(value, int) and abs(value) > 2**53:
        return str(value)
    return round(value, 4) if isinstance(value, float) else value
