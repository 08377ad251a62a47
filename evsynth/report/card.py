"""The dataset's card: a README with the front matter that the Hugging Face Hub reads."""

import io
import re
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from ruamel.yaml import YAML

from evsynth.formats.dataset import MANIFEST, REJECTED, Dataset
from evsynth.formats.shards import EVENT_SCHEMA
from evsynth.report.facts import COLUMNS, Facts


def card(dataset: Dataset, facts: Facts) -> str:
    environment = Environment(
        loader=PackageLoader("evsynth.report"),
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    body = environment.get_template("card.md").render(
        facts=facts,
        dataset=dataset,
        rejected=REJECTED in dataset.hashes,
        manifest_columns={name: COLUMNS.get(name, "") for name in dataset.manifest.column_names},
        event_columns={name: COLUMNS[name] for name in EVENT_SCHEMA.names},
    )
    link = f"\nThe source's home: <{quote(facts.url, safe=':/?&=#%')}>\n" if facts.url else ""
    return f"---\n{_front_matter(dataset, facts)}---\n\n{body}{link}"


def _front_matter(dataset: Dataset, facts: Facts) -> str:
    # A table holds every split, so calling it `train` would invite training on the validation clips.
    tables = {"clips": MANIFEST, "events": "events/*.parquet"}
    tables |= {"rejected": REJECTED} if REJECTED in dataset.hashes else {}
    matter = {
        "pretty_name": " ".join(facts.title.split()),
        "license": (facts.license or "unknown").lower(),
        "task_categories": ["video-classification"],
        "tags": ["event-camera", "neuromorphic", "evsynth", *(["synthetic"] if facts.synthetic else [])],
        "configs": [
            {
                "config_name": name,
                "data_files": [{"split": "full", "path": path}],
                "default": name == "clips",
                # Left out, it is the first clip's length, and an empty clip then fails the load.
                "batch_size": 1_000_000,
            }
            for name, path in tables.items()
        ],
    }
    text = io.StringIO()
    YAML().dump(matter, text)
    return text.getvalue()


def _as_text(value: object) -> str:
    """Markdown that shows `value` as it is, on one line. An underscore within a word means nothing there."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(value).split()))
