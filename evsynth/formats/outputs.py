"""Writing to a path that the user names. Only what evsynth wrote is replaced, and no work is lost."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import PARTIAL, Hashes, free_name, scratch_beside, stamp
from evsynth.formats.dataset import MANIFEST
from evsynth.formats.ownership import LEDGER, Contents, contents, is_own_file, note_file, write_ledger
from evsynth.stopping import deferred


@dataclass
class Output:
    folder: Path
    """Where to write, and after the block where it all lies."""
    whole: bool = True
    """Work that was cut short is kept, but replaces nothing."""


@contextmanager
def output_file(path: Path, *, force: bool, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file to write.")
    for source in inputs:
        if source.resolve() == path.resolve():
            raise UserError(f"Writing {path} would destroy the input {source}. Choose another output.")
    if path.exists() and not is_own_file(path):
        raise UserError(f"{path} exists, and not even --force replaces a file of yours. Choose another name.")
    if path.exists() and not force:
        raise UserError(f"{path} exists. Choose another name, or pass --force to replace it.")
    target = path.resolve()
    before = _version(target)
    with scratch_beside(target) as scratch:
        yield scratch / path.name
        with _locked(target.parent), deferred():
            if _version(target) != before:
                kept = (scratch / path.name).rename(free_name(target.with_name(f"new-{path.name}")))
                raise UserError(f"{path} was written meanwhile, and stays. The result is in {kept}.")
            if before:
                shutil.copymode(target, scratch / path.name)
            note_file((scratch / path.name).replace(target))


def require_replaceable(path: Path, *, force: bool, hashes: Hashes | None = None) -> None:
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Name a folder to write.")
    found = _contents(path, hashes or Hashes())
    if found.foreign and not found.own:
        raise UserError(
            f"{path} holds {found.foreign[0].name!r} and nothing that evsynth wrote, so not even --force "
            "writes there. Choose a new or an empty folder."
        )
    if found.own and not force:
        raise UserError(f"{path} is not empty. Choose another folder, or pass --force to replace it.")


@contextmanager
def output_folder(path: Path, *, force: bool) -> Iterator[Output]:
    """Yield an empty temporary folder, whose files go to `path` if the block succeeds.

    A folder that exists stays the same folder, with its mode, its mount and the user's files.
    """
    target, hashes = path.resolve(), Hashes()
    require_replaceable(path, force=force, hashes=hashes)
    with _scratch(target) as scratch:
        before = _versions(target)
        output = Output(new := scratch / "new")
        new.mkdir()
        yield output
        write_ledger(new)
        with deferred():
            output.folder = path
            if _renamed(new, target):
                return
            with _locked(target):
                found = _contents(target, hashes) if target.is_dir() else None
                clash = (
                    found is None or _versions(target) != before or (not found.own and _taken(new, target))
                )
                if found and not clash and (output.whole or not found.own):
                    return _merge(new, target, found)
            output.folder = new.rename(free_name(scratch.with_name(f"{target.name}-new")))
            if clash:
                raise UserError(f"{path} was written meanwhile, and stays. The result is in {output.folder}.")


def set_aside(path: Path) -> None:
    """Rename a file of the user's that stands where evsynth must write."""
    say(f"{path} is kept as {path.rename(free_name(path.with_name(f'{path.name}.kept'))).name}")


def _contents(folder: Path, hashes: Hashes) -> Contents:
    """The root of a new file system counts as empty."""
    own, foreign = contents(folder, hashes) if folder.exists() else Contents([], [])
    return Contents(own, [path for path in foreign if path.name != "lost+found"])


def _renamed(new: Path, target: Path) -> bool:
    """Whether `new` could take a name that was free. A rename fails on a folder that another has filled."""
    with suppress(OSError):
        return not target.exists() and bool(new.rename(target))
    return False


def _taken(new: Path, target: Path) -> bool:
    return any(os.path.lexists(target / entry.name) for entry in new.iterdir())


def _merge(new: Path, target: Path, found: Contents) -> None:
    """The manifest goes first and comes last, and the ledger the reverse, so a torn output is known."""
    for path in sorted(found.own, key=lambda path: (path.name == LEDGER, path.name != MANIFEST)):
        path.unlink()
        with suppress(OSError):
            for parent in path.relative_to(target).parents[:-1]:
                (target / parent).rmdir()
    _move(new, target)


def _move(new: Path, target: Path) -> None:
    for entry in sorted(new.iterdir(), key=lambda path: (path.name != LEDGER, path.name == MANIFEST)):
        place = target / entry.name
        if entry.is_dir() and place.is_dir() and not place.is_symlink():
            _move(entry, place)
            continue
        if os.path.lexists(place):
            set_aside(place)
        entry.rename(place)


def _version(path: Path) -> list[int] | None:
    return stamp(path) if path.exists() else None


def _versions(folder: Path) -> list[object]:
    """What changes when another run finishes in `folder`."""
    return [_version(folder / name) for name in (LEDGER, MANIFEST)]


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A folder on the target's disk. Its name follows from the target's, so a second run finds it locked,
    and the next one after a `kill -9` clears it."""
    name = PARTIAL + hashlib.sha256(os.fsencode(target.name)).hexdigest()[:8]
    scratch = (target if target.exists() else target.parent) / name
    scratch.mkdir(parents=True, exist_ok=True)
    with _locked(
        scratch, busy=f"Another evsynth is writing {target}. Wait for it, or choose another folder."
    ):
        shutil.rmtree(scratch / "new", ignore_errors=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(path: Path, busy: str | None = None) -> Iterator[None]:
    """Wait for the lock, or with `busy` refuse. Some network disks cannot lock a folder."""
    handle = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | (fcntl.LOCK_NB if busy else 0))
        except BlockingIOError as error:
            raise UserError(busy) from error
        except OSError:
            pass
        yield
    finally:
        os.close(handle)
