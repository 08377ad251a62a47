"""Keeping what DVC replaces apart from all else: from the user's files, and from DVC's own cache."""

import shutil
import stat
from pathlib import Path

from evsynth.console import say
from evsynth.files import PARTIAL, free_name, new_file
from evsynth.formats.ownership import contents
from evsynth.workspace import Workspace
from evsynth.workspace.scratch import hashing

HARD_LINKS = b'type = "hardlink,copy"'


def clear_strays(workspace: Workspace) -> None:
    """Move each file that the user has added to a built folder, or edited there, to `data/set-aside`.

    DVC then finds an edited file missing, and brings back the one that was built.
    """
    config = workspace.root / ".dvc/config"
    if config.is_file() and HARD_LINKS in config.read_bytes():
        lines = config.read_bytes().splitlines(keepends=True)
        config.write_bytes(b"".join(line for line in lines if b"hardlink" not in line))
        say(f"Took hard links out of {config}, since a write to one of them would change DVC's cache too")
    with hashing(workspace) as hashed:
        for folder in filter(Path.is_dir, workspace.built_folders):
            own, foreign = contents(folder, hashed)
            for path in foreign:
                _set_aside(workspace, path)
            for path in filter(_is_in_cache, own):
                with new_file(path) as copy:
                    shutil.copyfile(path, copy)


def clear_litter(workspace: Workspace) -> None:
    """A killed stage cannot remove what it was writing."""
    for parent in (workspace.data / "models", workspace.data / "curves", workspace.data, workspace.scratch):
        for litter in parent.glob(f"{PARTIAL}*"):
            shutil.rmtree(litter)


def _set_aside(workspace: Workspace, path: Path) -> None:
    if path.is_file() and not path.is_symlink() and path.stat().st_nlink > 1:
        for cached in workspace.root.glob(".dvc/cache/files/*/*/*"):
            if cached.samefile(path):
                cached.unlink()
    place = free_name(workspace.set_aside / path.relative_to(workspace.data))
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, place)
    before, after = (one.relative_to(workspace.root) for one in (path, place))
    hint = " To change the card, set dataset.license and dataset.description." if _is_card(path) else ""
    say(f"{before} is not as evsynth wrote it, and a build would replace it. It is kept as {after}.{hint}")


def _is_card(path: Path) -> bool:
    return path.name.lower().startswith(("readme", "licen", "croissant"))


def _is_in_cache(path: Path) -> bool:
    """DVC makes a hard link read-only, which does not stop root."""
    status = path.lstat()
    return stat.S_ISREG(status.st_mode) and status.st_nlink > 1 and not status.st_mode & stat.S_IWUSR
