"""Outputs: whole or absent, and never at the cost of a user's file."""

import os
import shutil
import stat
import subprocess

import pytest

from evsynth.errors import UserError
from evsynth.files import new_folder
from evsynth.formats.dataset import write_dataset
from evsynth.formats.outputs import output_file, output_folder
from evsynth.formats.ownership import LEDGER
from evsynth.formats.rows import Row


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(path, files, force=False):
    with output_folder(path, force=force) as new:
        fill(new.folder, files)


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != LEDGER)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_a_failed_write_leaves_the_old_output_and_no_litter(tmp_path):
    write(tmp_path / "out", {"old": "old"})
    for writer in (new_folder(tmp_path / "out"), output_folder(tmp_path / "out", force=True)):
        with pytest.raises(RuntimeError), writer as new:
            fill(getattr(new, "folder", new), {"new": "half"})
            raise RuntimeError
        assert sorted(path.name for path in tmp_path.rglob("*")) == [LEDGER, "old", "out"]


def test_force_never_writes_among_files_that_are_all_the_users(tmp_path):
    fill(tmp_path, mine := {".git/HEAD": "ref", "thesis.tex": "years"})
    with pytest.raises(UserError, match="not even --force"):
        write(tmp_path, {"a": "new"}, force=True)
    assert held(tmp_path) == mine


def test_force_replaces_what_evsynth_wrote_and_keeps_what_was_added_or_edited(tmp_path):
    write(out := tmp_path / "out", {"clips/a": "1", "clips/b": "1", "README.md": "card"})
    fill(out, added := {"clips/mine": "mine", ".git/HEAD": "ref"})
    (out / "README.md").write_text("edited")
    with pytest.raises(UserError, match="--force"):
        write(out, {"clips/a": "2"})
    write(out, new := {"clips/a": "2", "README.md": "new card"}, force=True)
    assert held(out) == added | new | {"README.md.kept": "edited"}


def test_a_dataset_without_a_ledger_is_known_by_its_manifest(tmp_path, random_clip):
    write_dataset(tmp_path, [(random_clip(), Row(label=0, split="train"))], ["a"], {})
    fill(tmp_path, {"events/mine.txt": "mine"})
    write(tmp_path, {"a": "new"}, force=True)
    assert held(tmp_path) == {"a": "new", "events/mine.txt": "mine"}


def test_a_folder_keeps_its_mode_and_a_file_that_is_saved_meanwhile(tmp_path):
    (out := tmp_path / "out").mkdir(0o700)
    inode = out.stat().st_ino
    with output_folder(out, force=False) as new:
        fill(new.folder, {"a": "new"})
        fill(out, {"notes": "mine"})
    assert held(out) == {"a": "new", "notes": "mine"}
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_ino) == (0o700, inode)


def test_a_second_run_is_refused_and_a_clash_keeps_both(tmp_path):
    with pytest.raises(UserError, match="out-new"), output_folder(tmp_path / "out", force=False) as new:
        with pytest.raises(UserError, match="Another evsynth"):
            write(tmp_path / "out", {"a": "second"})
        fill(new.folder, {"a": "first"})
        fill(tmp_path / "out", {"a": "mine"})
    assert held(tmp_path) == {"out/a": "mine", "out-new/a": "first"}


def test_work_that_was_cut_short_replaces_nothing(tmp_path):
    write(tmp_path / "out", {"a": "whole"})
    with output_folder(tmp_path / "out", force=True) as new:
        fill(new.folder, {"a": "part"})
        new.whole = False
    assert held(new.folder) == {"a": "part"} and (tmp_path / "out/a").read_text() == "whole"


def test_an_empty_mount_point_takes_the_output(tmp_path):
    mount = ["mount", "-t", "tmpfs", "none", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    try:
        write(tmp_path, {"a": "new"})
        assert held(tmp_path) == {"a": "new"} and os.path.ismount(tmp_path)
    finally:
        subprocess.run(["umount", tmp_path], check=True)


def test_force_replaces_a_file_only_as_evsynth_left_it(tmp_path):
    def write_file(text, force):
        with output_file(tmp_path / "a.csv", force=force) as partial:
            partial.write_text(text)

    write_file("first", False)
    with pytest.raises(UserError, match="pass --force"):
        write_file("second", False)
    write_file("second", True)
    (tmp_path / "a.csv").write_text("my own edit")
    with pytest.raises(UserError, match="not even --force"):
        write_file("third", True)
    assert held(tmp_path) == {"a.csv": "my own edit"}


def test_a_file_that_appears_meanwhile_stays(tmp_path):
    with pytest.raises(UserError, match="meanwhile"), output_file(tmp_path / "a", force=True) as partial:
        partial.write_text("new")
        (tmp_path / "a").write_text("mine")
    assert held(tmp_path) == {"a": "mine", "new-a": "new"}
