"""The files behind `--data`: a folder, an archive, or a folder of archives."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evsynth.errors import UserError
from evsynth.files import visible
from evsynth.formats.archives import unpacked
from evsynth.sources.labels import label_tables

ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)


@contextmanager
def opened(data: Path, scratch: Path) -> Iterator[list[Path]]:
    """The folders that hold the recordings. Errors name an archive, not where it was unpacked."""
    entries = visible(data) if data.is_dir() else []
    archives = [path for path in entries if ARCHIVE.search(path.name)]
    paths = archives if archives and not any(path.is_dir() for path in entries) else [data]
    with ExitStack() as stack:
        folders = [stack.enter_context(unpacked(path, scratch)) for path in paths]
        try:
            yield [
                folder if folder == path else _unwrapped(folder)
                for folder, path in zip(folders, paths, strict=True)
            ]
        except UserError as error:
            message = str(error)
            for folder, path in zip(folders, paths, strict=True):
                message = message.replace(str(folder), str(path))
            raise UserError(message) from error


def _unwrapped(folder: Path) -> Path:
    """Most archives hold one folder, named as they are."""
    entries = visible(folder)
    wraps = len(entries) == 1 and entries[0].is_dir() and entries[0].name.lower() not in ("train", "test")
    inside = visible(entries[0]) if wraps else []
    holds_more = any(map(Path.is_dir, inside)) or label_tables(inside)
    return entries[0] if holds_more else folder
