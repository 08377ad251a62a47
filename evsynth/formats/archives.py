"""A folder, or an archive of one, as a folder."""

import io
import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from evsynth.errors import UserError
from evsynth.files import PARTIAL

MAX_BYTES = 256 * 2**30
MAX_ENTRIES = 2_000_000
# Real recordings shrink about tenfold. Beyond FREE_BYTES, far more than that is a bomb.
MAX_RATIO = 200
FREE_BYTES = 2**30
MAX_DEPTH = 64


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None  # None for a folder


@contextmanager
def unpacked(path: Path, scratch: Path) -> Iterator[Path]:
    """Yield `path` if it is a folder, else the zip or tar archive unpacked in a new folder under `scratch`.

    That folder is removed on exit. Only plain files and folders are made, and only inside it. An archive
    is refused if it holds more than `MAX_ENTRIES` entries or `MAX_BYTES`, or, past `FREE_BYTES`, more than
    `MAX_RATIO` times its own size.
    """
    if path.is_dir():
        yield path
        return
    if not path.is_file():
        raise UserError(f"{path} does not exist. Name a folder, or a zip or tar archive.")
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch, prefix=PARTIAL) as folder:
        try:
            _unpack(path, Path(folder))
        except UserError:
            raise
        except DAMAGE as error:
            raise UserError(
                f"{path} cannot be unpacked ({error}). If it is cut off, get it again."
            ) from error
        yield Path(folder)


# zipfile reports a password as RuntimeError, and gzip and bz2 report damage as OSError.
DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)


def _unpack(path: Path, folder: Path) -> None:
    # A tar that ends with a zip passes for that zip, so tar is asked first.
    if tarfile.is_tarfile(path):
        entries = _tar_entries(path, folder)
    elif zipfile.is_zipfile(path):
        entries = _zip_entries(path)
    else:
        raise UserError(f"{path} is no zip or tar archive, or is cut off. Name a folder, or get it again.")
    total = 0
    for count, entry in enumerate(entries, 1):
        total += entry.size
        check_limits(path, count, total)
        target = _inside(folder, entry.name, path)
        (target.parent if entry.open else target).mkdir(parents=True, exist_ok=True)
        if entry.open and target.is_file():
            raise UserError(f"{path} holds {entry.name!r} twice. Pack it again.")
        if entry.open and (source := entry.open()):
            with source, target.open("wb") as file:
                shutil.copyfileobj(source, file)


def _inside(folder: Path, name: str, archive: Path) -> Path:
    # Windows' rules are the stricter: they know drives, and both kinds of slash.
    relative = PureWindowsPath(name)
    if relative.anchor or ".." in relative.parts or len(relative.parts) > MAX_DEPTH:
        raise UserError(f"{archive} holds {name!r}, which is no path inside it. Pack it again.")
    return folder.joinpath(*relative.parts)


def check_limits(path: Path, count: int, total: int) -> None:
    """Refuse the archive at `path` if `count` entries of `total` bytes are too much for it."""
    limit = min(MAX_BYTES, max(FREE_BYTES, MAX_RATIO * path.stat().st_size))
    if count > MAX_ENTRIES or total > limit:
        raise UserError(
            f"{path} unpacks past the limit of {limit / 2**30:,.0f} GiB or {MAX_ENTRIES:,} files. "
            "If you trust it, unpack it yourself and name the folder."
        )


def _zip_entries(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        check_limits(path, len(members), sum(member.file_size for member in members))
        for member in members:
            if stat.S_ISLNK(member.external_attr >> 16):
                raise _not_plain(path, member.filename)
            is_folder = member.filename.endswith(("/", "\\"))
            yield _Member(
                member.filename, member.file_size, None if is_folder else partial(archive.open, member)
            )


def _tar_entries(path: Path, folder: Path) -> Iterator[_Member]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile():
                yield _Member(member.name, member.size, partial(archive.extractfile, member))
            elif member.islnk() and (first := _inside(folder, member.linkname, path)).is_file():
                # tar stores a file's second name as a hard link to its first.
                yield _Member(member.name, first.stat().st_size, partial(io.FileIO, first))
            elif member.isdir():
                yield _Member(member.name, 0, None)
            else:
                raise _not_plain(path, member.name)
        # tarfile takes a missing or broken header for the end, and never reaches gzip's checksum.
        stream = archive.fileobj
        assert stream is not None
        if stream.tell() < archive.offset + tarfile.BLOCKSIZE:
            raise EOFError("it has no end mark")
        padding = 0
        while block := stream.read(1 << 20):
            padding += len(block)
            check_limits(path, 0, padding)
            if block.strip(b"\0"):
                raise tarfile.ReadError("a file's header is damaged")


def _not_plain(path: Path, name: str) -> UserError:
    return UserError(f"{path} holds {name!r}, a link or a device. Pack the files themselves.")
