import pytest

from evsynth.errors import UserError
from evsynth.files import new_file, new_folder


def test_a_failed_write_leaves_the_old_output_and_no_litter(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/old").write_text("old")
    with pytest.raises(RuntimeError), new_folder(tmp_path / "out", force=True) as folder:
        (folder / "new").write_text("half")
        raise RuntimeError
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "old"]


def test_nothing_is_replaced_without_force(tmp_path):
    (tmp_path / "file").write_text("kept")
    for writer, path in [(new_file, tmp_path / "file"), (new_folder, tmp_path)]:
        with pytest.raises(UserError, match="--force"), writer(path):
            pass
    with new_file(tmp_path / "file", force=True) as partial:
        partial.write_text("new")
    assert (tmp_path / "file").read_text() == "new"


def test_force_spares_inputs_and_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "in").write_text("kept")
    with pytest.raises(UserError, match="input"), new_folder(tmp_path, force=True, inputs=[tmp_path / "in"]):
        pass
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="current folder"), new_folder(tmp_path, force=True):
        pass
    assert (tmp_path / "in").read_text() == "kept"
