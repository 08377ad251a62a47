import gzip
import io
import stat
import tarfile
import zipfile

import numpy as np
import pytest

from evsynth import UserError
from evsynth.formats import archives
from evsynth.formats.archives import unpacked
from evsynth.formats.recordings import stream

FILES = {"wave/1.bin": np.random.default_rng(0).bytes(3000), "wave/2.bin": b"", "é.txt": b"text"}
KINDS = ["zip", "tar", "tar.gz", "tar.bz2", "tar.xz"]


def pack(folder, kind, files=FILES, links=()):
    path = folder / f"a.{kind}"
    if kind == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, target, _ in links:
                member = zipfile.ZipInfo(name)
                member.external_attr = stat.S_IFLNK << 16
                archive.writestr(member, target)
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, f"w:{kind[4:]}") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, target, link_type in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = link_type, target
            archive.addfile(member)
    return path


def contents(path):
    with unpacked(path, path.parent / "scratch") as folder:
        return {
            file.relative_to(folder).as_posix(): file.read_bytes()
            for file in folder.rglob("*")
            if file.is_file()
        }


def assert_refused(path, message):
    with pytest.raises(UserError, match=f"{path.name}.*{message}"):
        contents(path)
    assert set(path.parent.rglob("*")) <= {path, path.parent / "scratch"}


@pytest.mark.parametrize("kind", KINDS)
def test_an_archive_is_unpacked_and_then_removed(tmp_path, kind):
    assert contents(pack(tmp_path, kind)) == FILES
    assert not any((tmp_path / "scratch").iterdir())


def test_a_folder_is_itself_and_stays(tmp_path):
    with unpacked(tmp_path, tmp_path / "scratch") as folder:
        assert folder == tmp_path
    assert tmp_path.is_dir()


def test_the_callers_error_is_not_blamed_on_the_archive(tmp_path):
    with pytest.raises(OSError, match=r"^mine$"), unpacked(pack(tmp_path, "zip"), tmp_path):
        raise OSError("mine")


@pytest.mark.parametrize("kind", ["zip", "tar"])
@pytest.mark.parametrize("name", ["../../out", "a/../../../out", "..\\..\\out", "{}/out", "C:/out"])
def test_nothing_is_written_outside(tmp_path, kind, name):
    assert_refused(pack(tmp_path, kind, {name.format(tmp_path): b"x"}), "no path inside")


@pytest.mark.parametrize(
    "kind, link_type", [("zip", None), ("tar", tarfile.SYMTYPE), ("tar", tarfile.LNKTYPE)]
)
def test_links_are_refused(tmp_path, kind, link_type):
    assert_refused(pack(tmp_path, kind, links=[("up", "../..", link_type)]), "(a link|no path inside)")


def test_a_files_second_name_is_a_copy(tmp_path):
    path = pack(tmp_path, "tar.gz", links=[("again", "wave/1.bin", tarfile.LNKTYPE)])
    assert contents(path) == FILES | {"again": FILES["wave/1.bin"]}


def test_one_name_for_two_files_is_refused(tmp_path):
    assert_refused(pack(tmp_path, "zip", {"a/b": b"1", "a\\b": b"2"}), "twice")


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_off_archive_is_named(tmp_path, kind):
    path = pack(tmp_path, kind)
    whole = path.read_bytes()
    # A plain tar ends in padding. It is cut in a file, between two files, and in a header.
    for length in (1000, 3584, 3600) if kind == "tar" else (10, len(whole) // 2, len(whole) - 3):
        path.write_bytes(whole[:length])
        assert_refused(path, "cut off")


@pytest.mark.parametrize("kind, at", [("zip", 1000), ("tar.gz", 1000), ("tar", 3590)])
def test_a_flipped_byte_is_noticed(tmp_path, kind, at):
    path = pack(tmp_path, kind)
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)
    assert_refused(path, "cannot be unpacked")


def test_what_is_no_archive(tmp_path):
    assert_refused(tmp_path / "a.gz", "does not exist")
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"text"))
    assert_refused(tmp_path / "a.gz", "no zip or tar")


@pytest.mark.parametrize("kind", ["zip", "tar.gz"])
@pytest.mark.parametrize("limit, value", [("MAX_BYTES", 10**5), ("FREE_BYTES", 10**5), ("MAX_ENTRIES", 1)])
def test_limits(tmp_path, monkeypatch, kind, limit, value):
    path = pack(tmp_path, kind, {"a": bytes(10**6), "b": b""})
    assert len(contents(path)) == 2
    monkeypatch.setattr(archives, limit, value)
    assert_refused(path, "past the limit")


def test_an_npz_has_the_same_limit(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", np.zeros((10**5, 4)))
    monkeypatch.setattr(archives, "FREE_BYTES", 10**5)
    with pytest.raises(UserError, match="past the limit"):
        stream(tmp_path / "a.npz")
