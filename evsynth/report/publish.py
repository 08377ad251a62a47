"""Add what people read to a folder that holds a manifest and its shards."""

import json
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from evsynth.formats.dataset import Dataset
from evsynth.formats.rows import Row
from evsynth.parallel import in_threads
from evsynth.report.build import Build
from evsynth.report.card import card
from evsynth.report.croissant import croissant
from evsynth.report.facts import Facts, describe
from evsynth.report.page import page, refusal
from evsynth.report.previews import pack, pack_within, script

PREVIEWS = "previews"
# The page and its previews take this share of the shards' size, or this many bytes in a small dataset.
SIZE_SHARE = 0.095
MIN_BYTES = 64_000
SAMPLE_SHARE = 0.1
CHUNK_CLIPS = 32
CHUNK_EVENTS = 4_000_000
REJECTS_SHOWN = 18
CLEANED_SHOWN = 6


def write_report(folder: Path, build: Build | None = None) -> None:
    """Write README.md, croissant.json, index.html and previews. The same inputs give the same bytes."""
    dataset = Dataset(folder)
    facts = describe(dataset, build.metrics if build else None)
    (folder / PREVIEWS).mkdir(exist_ok=True)
    record = json.dumps(croissant(dataset, facts), indent=1) + "\n"
    cards = [("README.md", card(dataset, facts).encode()), ("croissant.json", record.encode())]
    for name, content in chain(cards, _browser(dataset, facts, build)):
        (folder / name).write_bytes(content)


def _browser(dataset: Dataset, facts: Facts, build: Build | None) -> Iterator[tuple[str, bytes]]:
    events = max(1, sum(row.n_events for row in dataset.rows))
    chunk = max(1, min(CHUNK_CLIPS, CHUNK_EVENTS * len(dataset) // events))
    html = page(dataset, facts, chunk=chunk, built=build is not None, served=False, nearest=False)
    yield "index.html", html
    room = SIZE_SHARE * sum(dataset.path(name).stat().st_size for name in dataset.hashes) - len(html)
    if build:
        for name, content in _build_files(dataset, facts, build, SAMPLE_SHARE * max(room, 2 * MIN_BYTES)):
            room -= len(content)
            yield name, content

    def previews(start: int) -> tuple[str, bytes]:
        clips = [dataset.clip(row) for row in dataset.rows[start : start + chunk]]
        size = max(room, MIN_BYTES) * sum(map(len, clips)) / events
        return _file(f"clips-{start // chunk}", pack_within(clips, size))

    yield from in_threads(previews, range(0, len(dataset), chunk))


def _build_files(dataset: Dataset, facts: Facts, build: Build, size: float) -> Iterator[tuple[str, bytes]]:
    # A copy is a picture of a real clip, whichever reason it was refused for.
    safe = [row for row in build.rejects.rows if row.reason != "copy" and not row.is_copy]
    rejects = _varied(_varied(safe, "label", len(safe)), "reason", REJECTS_SHOWN)
    yield _file("rejects", pack_within([build.rejects.clip(row) for row in rejects], size))

    kept = {row.clip_id: row for row in dataset.rows}
    raw = _varied([row for row in build.uncleaned.rows if row.clip_id in kept], "label", CLEANED_SHOWN)
    pairs = [(build.uncleaned.clip(row), dataset.clip(kept[row.clip_id])) for row in raw]
    yield _file("cleaning", pack_within(list(chain(*pairs)), size))

    story = {
        "rejects": [refusal(row.cells()) for row in rejects],
        "cleaned": [
            {"clip_id": row.clip_id, "class_name": row.class_name, "events": list(map(len, pair))}
            for row, pair in zip(raw, pairs, strict=True)
        ],
        "prompts": build.prompts,
        "quality": build.quality,
        "measures": facts.measures,
    }
    yield _file("build", pack(story))


def _varied(rows: list[Row], column: str, count: int) -> list[Row]:
    """Up to `count` rows, taking the values of `column` in turn."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.cell(column), []).append(row)
    return list(islice(filter(None, chain(*zip_longest(*groups.values()))), count))


def _file(name: str, packed: str) -> tuple[str, bytes]:
    return f"{PREVIEWS}/{name}.js", script(name, packed)
