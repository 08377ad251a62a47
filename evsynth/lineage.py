"""Every source that a model or a dataset has learned from, as its provenance records them."""

from collections.abc import Iterable, Mapping
from typing import Any

FURTHER = "further_sources"
"""Beside `source`. A `role` is `pretrain` for unlabelled recordings, and `start` for an earlier model's."""
PRETRAIN = {"name": "pretrain", "title": "Unlabelled recordings", "real": True, "role": "pretrain"}

Provenance = Mapping[str, Any]


def further_sources(own: Iterable[Provenance], starts: Iterable[Provenance] = ()) -> dict[str, Any]:
    """The entry for something that is made from a workspace's data and models, of which the first
    gives `source`, and from earlier models."""
    first, *others = own
    main = first.get("source") or {}
    found = [source for provenance in (first, *others) for source in sources(provenance) if source != main]
    found += [source | {"role": "start"} for provenance in starts for source in sources(provenance)]
    # The simulator is one source, whereas two folders of recordings go by one name.
    found = [source for source in found if source.get("real") or source.get("name") != main.get("name")]
    distinct = [source for at, source in enumerate(found) if source not in found[:at]]
    return {FURTHER: distinct} if distinct else {}


def sources(provenance: Provenance) -> list[dict[str, Any]]:
    """A dataset comes from anyone, so its provenance may be of any shape."""
    further = provenance.get(FURTHER)
    given = [provenance.get("source"), *(further if isinstance(further, list) else [])]
    return [source if isinstance(source, dict) else {"name": source} for source in given if source]


def has_recordings(provenance: Provenance) -> bool:
    """Whether it has learned from recordings of its own workspace."""
    return any(source.get("real") and source.get("role") != "start" for source in sources(provenance))


def is_recorded(provenance: Provenance) -> bool:
    """Whether the main source's clips come from a camera, and not from a simulator."""
    return bool(provenance["source"]["real"])
