"""The folders in which tonic and SpikingJelly look for DVS128 Gesture, so that their classes load ours."""

import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.exports.index import ExportedClip

SIDE = 128
TONIC_MIN_FILES = 100

Placement = tuple[dict[ExportedClip, Path], list[str]]
"""Where each clip is to be written, and what the user should know."""


def lay_out_tonic(items: list[ExportedClip], classes: list[str], folder: Path) -> Placement:
    """`DVSGesture/ibmGesture{Train,Test}/userNN_<name>/<label>.npy`, a folder a clip."""
    parts, notes = _train_and_test(items)
    paths = {}
    for part, members in parts.items():
        root = folder / "DVSGesture" / f"ibmGesture{part.title()}"
        root.mkdir(parents=True)
        for item in members:
            person = re.match(r"user\d\d(?!\d)", item.row.group or "", re.ASCII)
            paths[item] = root / f"{person[0] if person else 'user00'}_{item.name}" / f"{item.label}.npy"
            paths[item].parent.mkdir()
        # tonic downloads the real dataset over this one unless it finds the archive and enough .npy files.
        # It counts those that lie directly in the folder, but does not load them.
        tarfile.open(root.with_suffix(".tar.gz"), "w:gz").close()
        for number in range(len(members), TONIC_MIN_FILES):
            np.save(root / f"padding-{number}.npy", np.empty((0, 4)))
    return paths, notes


def lay_out_spikingjelly(items: list[ExportedClip], classes: list[str], folder: Path) -> Placement:
    """`events_np/{train,test}/<label>/<name>.npz`.

    SpikingJelly's label is a folder's place in alphabetical order. So the names have one length, and a
    class with no clips keeps its folder if a later class has some: an error is better than shifted labels.
    """
    parts, notes = _train_and_test(items)
    digits = len(str(len(classes) - 1))
    paths = {}
    for part, members in parts.items():
        root = folder / "events_np" / part
        root.mkdir(parents=True)
        present = {item.label for item in members if item.label is not None}
        labels = range(max(present, default=-1) + 1)
        for label in labels:
            (root / f"{label:0{digits}d}").mkdir()
        for item in members:
            paths[item] = root / f"{item.label:0{digits}d}" / f"{item.name}.npz"
        if gaps := [classes[label] for label in labels if label not in present]:
            notes.append(f"SpikingJelly will refuse train={part == 'train'}, which has no clip of {gaps}.")
    return paths, notes


def write_tonic(clip: Clip, path: Path) -> None:
    np.save(path, np.column_stack([clip.x, clip.y, clip.p, _milliseconds(clip.t)]))


def write_spikingjelly(clip: Clip, path: Path) -> None:
    """Its binning computes y * width + x and p * size, which narrow integers would overflow. On such wide
    ones, `np.savez_compressed` has a level that takes several times as long."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in "txyp":
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, getattr(clip, name).astype(np.int64))


def _train_and_test(items: list[ExportedClip]) -> tuple[dict[str, list[ExportedClip]], list[str]]:
    """Both libraries know two parts. The test part is one split of one origin, and the rest trains."""
    labelled = [item for item in items if item.label is not None]
    for item in labelled:
        if max(item.row.width, item.row.height) > SIDE:
            raise UserError(
                f"{item.dataset.folder} has clips of {item.row.width}x{item.row.height}, and DVS "
                f"Gesture's loaders take {SIDE}x{SIDE} at most. Use evsynth.open, or export to hdf5."
            )
    kinds = {item: (item.origin, item.row.split) for item in labelled}
    order = [("source", "test"), ("dataset", "test"), ("source", "validation"), ("dataset", "validation")]
    held = next((kind for kind in order if kind in kinds.values()), None)
    tested = {held, ("dataset", "test")}
    parts = {
        "train": [item for item in labelled if kinds[item] not in tested],
        "test": [item for item in labelled if kinds[item] in tested],
    }
    notes = []
    for part, members in parts.items():
        origins = " and ".join(f"the {a}'s {b} split" for a, b in sorted({kinds[item] for item in members}))
        notes.append(
            f"train={part == 'train'} gives {len(members):,} clips: {origins or 'no split is left'}."
        )
    if len(labelled) < len(items):
        notes.append(f"Left out {len(items) - len(labelled):,} clips that have no label.")
    return parts, notes


def _milliseconds(t: NDArray[np.int64]) -> NDArray[np.float64]:
    """Times that are the same again after tonic has multiplied them by 1000 and truncated them."""
    ms = t / 1000
    return np.where(ms * 1000 < t, np.nextafter(ms, np.inf), ms)
