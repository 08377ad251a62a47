"""Fetching a source's archives."""

import hashlib
from collections.abc import Sequence
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from evsynth.console import progress
from evsynth.sources.source import Download

TIMEOUT_SECONDS = 60


def fetch(downloads: Sequence[Download], folder: Path) -> Path:
    """Fill `folder` with the archives. A file gets its name only once its hash is right.

    What a broken connection leaves stays under a hidden name, and the next try goes on from there.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for download in downloads:
        if (folder / download.name).exists():
            continue
        part = folder / f".{download.name}.part"
        try:
            _receive(download, part)
            with part.open("rb") as file:
                if hashlib.file_digest(file, "md5").hexdigest() != download.md5:
                    part.unlink()
                    raise OSError("what came is not the archive")
        except (OSError, HTTPException) as error:
            by_hand = " and ".join(f"{each.url} as {each.name}" for each in downloads)
            raise OSError(
                f"Cannot download {download.name}: {error}. Try again, or save {by_hand} in a folder and "
                "pass that as --data."
            ) from error
        part.rename(folder / download.name)
    return folder


def _receive(download: Download, part: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    try:
        response = urlopen(
            Request(download.url, headers={"Range": f"bytes={have}-"}), timeout=TIMEOUT_SECONDS
        )
    except HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        raise
    with response:
        if response.status not in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
            raise OSError(f"the server answered {response.status} and sent no file")
        have *= response.status == HTTPStatus.PARTIAL_CONTENT
        total = response.length and have + response.length
        with part.open("ab" if have else "wb") as file, progress(download.name, total, "B", have) as bar:
            while block := response.read(1 << 20):
                bar.update(file.write(block))
        if response.length:
            raise OSError("the connection broke off")
