"""Outputs that appear whole or not at all, and never over something that the user still needs."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evsynth.errors import UserError

PARTIAL = ".partial-"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_files(folders: Iterable[Path]) -> Iterator[Path]:
    """Every file in a fixed order, but for hidden ones and what macOS adds to an archive."""
    for folder in folders:
        for path in visible(folder):
            if path.is_symlink() and folder.resolve().is_relative_to(path.resolve()):
                raise UserError(f"{path} is a link to a folder that holds it. Remove the link.")
            yield from visible_files([path]) if path.is_dir() else [path]


def visible(folder: Path) -> list[Path]:
    return sorted(
        path for path in folder.iterdir() if not path.name.startswith(".") and path.name != "__MACOSX"
    )


def link(source: Path, target: Path) -> None:
    """Give a file that is never edited a second name; copy it where the disk cannot link."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)


@contextmanager
def new_file(path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file to write.")
    _spare(path, inputs)
    if path.exists() and not force:
        raise UserError(f"{path} exists. Choose another name, or pass --force to replace it.")
    with _scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def new_folder(path: Path, *, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield an empty temporary folder, which takes the place of `path` if the block succeeds."""
    _spare(path, inputs)
    require_empty(path, force=force)
    target = path.resolve()
    if Path.cwd().is_relative_to(target):
        raise UserError(f"{path} holds the current folder, so it cannot be replaced. Name a new folder.")
    with _scratch_beside(target) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        if target.exists():
            target.rename(scratch / "old")
        (scratch / "new").rename(target)


def require_empty(folder: Path, *, force: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder to write.")
    if folder.exists() and any(folder.iterdir()) and not force:
        raise UserError(f"{folder} is not empty. Choose another folder, or pass --force to replace it.")


def _spare(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        if source.resolve().is_relative_to(path.resolve()):
            raise UserError(f"Writing {path} would destroy the input {source}. Choose another output.")


@contextmanager
def _scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=PARTIAL) as scratch:
        yield Path(scratch)
