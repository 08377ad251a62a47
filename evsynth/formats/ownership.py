"""Telling what evsynth wrote from what the user has added or edited since."""

import csv
import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
from platformdirs import user_state_path

from evsynth.files import PARTIAL, sha256
from evsynth.formats.dataset import MANIFEST, METADATA_KEY, UNREADABLE

LEDGER = ".evsynth-files.json"
"""Lists each file of a folder that evsynth has filled, with its SHA-256."""
PAGE = (
    "index.html",
    "previews/clips-*.js",
    "previews/build.js",
    "previews/rejects.js",
    "previews/cleaning.js",
)
TONIC_PADDING = ("DVSGesture/ibmGesture*.tar.gz", "DVSGesture/ibmGesture*/padding-*.npy")

Claims = dict[Path, str | None]
"""Files that evsynth says it wrote, with their hashes where it noted those."""


class Contents(NamedTuple):
    own: list[Path]
    foreign: list[Path]
    """The user's files, links and folders. A folder that holds nothing of evsynth's stands for all in it."""


def write_ledger(folder: Path) -> None:
    """List a folder that has just been filled. A manifest there has the hashes of its shards already."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    known = _by_manifest(folder) if (folder / MANIFEST).is_file() else {}
    hashes = {path.relative_to(folder).as_posix(): known.get(path) or sha256(path) for path in files}
    (folder / LEDGER).write_text(json.dumps(hashes, indent=0) + "\n")


def contents(folder: Path, digest: Callable[[Path], str] = sha256) -> Contents:
    """All that is in `folder`, but for evsynth's unfinished work."""
    claims = _claims(folder)
    holders = {parent for path in claims for parent in path.parents}

    def leaves(parent: Path) -> Iterator[Path]:
        for path in sorted(parent.iterdir()):
            if path in holders and path.is_dir() and not path.is_symlink():
                yield from leaves(path)
            elif not path.name.startswith(PARTIAL):
                yield path

    found = Contents([], [])
    for path in leaves(folder):
        if path.is_dir() and claims and all(map(_is_plain_folder, [path, *path.rglob("*")])):
            continue
        is_own = path in claims and path.is_file() and (claims[path] is None or claims[path] == digest(path))
        (found.own if is_own else found.foreign).append(path)
    return found


def note_file(path: Path) -> None:
    """Remember a file whose format has no room for a mark. Without the note, `--force` merely refuses."""
    if not _is_marked(path):
        with suppress(OSError):
            _note(path).parent.mkdir(parents=True, exist_ok=True)
            _note(path).write_text(_noted(path))


def is_own_file(path: Path) -> bool:
    return _is_marked(path) or (_note(path).is_file() and _note(path).read_text() == _noted(path))


def _claims(folder: Path) -> Claims:
    """By the folder's ledger. Without one, a dataset, a model and an export still list their own files."""
    for read in (_by_ledger, _by_manifest, _by_config, _by_index):
        with suppress(*UNREADABLE, ValueError, LookupError, TypeError, AttributeError, csv.Error):
            return read(folder)
    return {}


def _by_ledger(folder: Path) -> Claims:
    hashes = json.loads((folder / LEDGER).read_bytes())
    return {folder / name: str(digest) for name, digest in hashes.items()} | {folder / LEDGER: None}


def _by_manifest(folder: Path) -> Claims:
    """The card and its twin are not claimed, since nothing tells whether they have been edited."""
    hashes = json.loads(pq.read_schema(folder / MANIFEST).metadata[METADATA_KEY])["sha256"]
    claims: Claims = {folder / name: str(digest) for name, digest in hashes.items()}
    claims |= dict.fromkeys([folder / MANIFEST, *(path for name in PAGE for path in folder.glob(name))])
    return claims | _claims(folder / "rejects") | _claims(folder / "uncleaned")


def _by_config(folder: Path) -> Claims:
    parts = json.loads((folder / "config.json").read_bytes())["parts"]
    return dict.fromkeys([folder / "config.json", *(folder / f"{part}.safetensors" for part in parts)])


def _by_index(folder: Path) -> Claims:
    """An export's index is written last, so a file that is newer has been edited."""
    index = folder / "clips.csv"
    with index.open(encoding="utf-8", newline="") as file:
        paths = [folder / row["file"] for row in csv.DictReader(file) if row["origin"] and row["clip_id"]]
    paths += [path for name in TONIC_PADDING for path in folder.glob(name)]
    unedited = [path for path in paths if path.exists() and path.stat().st_mtime <= index.stat().st_mtime]
    return dict.fromkeys([index, *unedited] if unedited else [])


def _is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_marked(path: Path) -> bool:
    try:
        return b"time_unit" in (pq.read_schema(path).metadata or {}).get(METADATA_KEY, b"")
    except UNREADABLE:
        return False


def _note(path: Path) -> Path:
    return user_state_path("evsynth") / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()


def _noted(path: Path) -> str:
    return f"{path.stat().st_size} {path.stat().st_mtime_ns}"
