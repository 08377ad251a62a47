"""Files and folders that appear whole or not at all. `formats.outputs` guards the paths that users name."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from evsynth.errors import UserError

PACKAGE = Path(__file__).parent
PARTIAL = ".partial-"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: Path) -> list[int]:
    """What changes when a file is written or replaced."""
    status = path.stat()
    return [status.st_ino, status.st_size, status.st_mtime_ns]


class Hashes(dict[str, list[Any]]):
    """A `sha256` that reads a file again only when it has changed. It can be kept as JSON."""

    def __call__(self, path: Path) -> str:
        key, now = str(path.absolute()), stamp(path)
        if self.get(key, [None])[0] != now:
            self[key] = [now, sha256(path)]
        return self[key][1]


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


def free_name(path: Path) -> Path:
    """`path`, or the first of `path-2`, `path-3` and so on that nothing has."""
    names = (path.with_name(f"{path.name}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    with scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty temporary folder, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    with scratch_beside(target) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        if target.exists():
            shutil.copymode(target, scratch / "new")
            target.rename(scratch / "old")
        (scratch / "new").rename(target)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=PARTIAL) as scratch:
        yield Path(scratch)
