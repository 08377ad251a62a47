import json
import shutil
import sys
import zipfile

import pytest

from evsynth.files import PACKAGE
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import resolve
from evsynth.workspace.graph import read_stages, stage_file
from evsynth.workspace.init import FILES, TEMPLATE
from evsynth.workspace.params import edit_params, read_params


@pytest.fixture(scope="module")
def pristine(init, tmp_path_factory):
    return init(tmp_path_factory.mktemp("pristine"))


@pytest.fixture
def fresh(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "fresh")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"dataset.clips_per_clas": 5},
            "dataset.clips_per_clas is no setting. Did you mean clips_per_class?",
        ),
        ({"autoencoder.steps": "many"}, "autoencoder.steps should be a valid integer, not 'many'"),
        ({"seed": True}, "seed should be a valid integer"),
        ({"gate": 3}, "gate should be a section"),
        ({"dataset.seconds": -1}, "dataset.seconds should be greater"),
        ({"source.data": "gone.zip"}, "gone.zip does not exist"),
        ({"source.sensor": "big"}, "'big' is no sensor size"),
        ({"source.name": "mnist"}, "'mnist' is no source"),
        ({"classifier.steps": 0}, "classifier.steps is 0, but classifier.start is scratch"),
        ({"diffusion.start": "nowhere"}, "diffusion.start: "),
    ],
)
def test_a_mistake_in_the_settings_is_named(run, fresh, changes, message):
    edit_params(fresh / "params.yaml", changes)
    assert message in run("evsynth", "stage", "fingerprint", cwd=fresh, fails=True)


def test_a_class_without_prompts_stops_dvc_before_any_work(repro, fresh):
    (fresh / "prompts/n-mnist.yaml").write_text(
        "".join(f"{digit}: [the digit {digit}]\n" for digit in range(9))
    )
    assert "no prompts for class '9'" in repro(fresh, fails="fingerprint")["fingerprint"]
    assert [path.name for path in (fresh / "data").iterdir()] == [".gitignore"]


def test_zero_steps_are_refused_for_a_class_that_the_start_lacks(run, fresh, built, tmp_path):
    start = shutil.copytree(
        built / "data/models/classifier", tmp_path / "start", copy_function=shutil.copyfile
    )
    config = json.loads((start / "config.json").read_text())
    (start / "config.json").write_text(json.dumps(config | {"classes": [*"012345678", "x"]}))
    edit_params(fresh / "params.yaml", {"classifier.steps": 0, "classifier.start": str(start)})
    assert "not trained for class '9'" in run("evsynth", "stage", "fingerprint", cwd=fresh, fails=True)


def test_a_recording_that_is_cut_off_is_named(run, fresh, archive, tmp_path):
    damaged = shutil.copy(archive, tmp_path / "damaged.zip")
    with zipfile.ZipFile(damaged, "a") as file:
        file.writestr("__MACOSX/Train/3/._1.bin", b"no recording")
        file.writestr("Train/3/short.bin", b"\1\1\0\0\1\1\1")
    edit_params(fresh / "params.yaml", {"source.data": str(damaged)})
    assert "damaged.zip/Train/3/short.bin" in run("evsynth", "stage", "ingest", cwd=fresh, fails=True)
    assert not (fresh / "data/real").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--data", "gone.zip"], "gone.zip does not exist"),
        (["--recipe", "huge"], "Choose from default"),
        (["--set", "seed"], "KEY=VALUE"),
        (["--set", "sed=1"], "Did you mean seed?"),
    ],
)
def test_init_refuses_and_writes_nothing(run, archive, tmp_path, options, message):
    command = ["evsynth", "init", "new", "--source", "n-mnist", "--data", archive, *options]
    assert message in run(*command, cwd=tmp_path, fails=True)
    assert not list(tmp_path.iterdir())


def test_init_replaces_only_its_own_files_and_only_with_force(run, fresh, archive):
    (fresh / "notes.txt").write_text("mine")
    command = ["evsynth", "init", fresh, "--source", "n-mnist", "--data", archive, "--set", "seed=3"]
    assert "--force" in run(*command, fails=True)
    edited = [(fresh / name).read_text() for name in ("params.yaml", "prompts/n-mnist.yaml")]
    run(*command, "--force")
    assert [
        (fresh / name).read_text() for name in ("params.yaml.kept", "prompts/n-mnist.yaml.kept")
    ] == edited
    assert (read_params(fresh / "params.yaml")["seed"], (fresh / "notes.txt").read_text()) == (3, "mine")


@pytest.mark.parametrize("name", ["dvc.yaml", "data/real/take.raw"])
def test_init_leaves_another_projects_files_alone(run, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "is yours" in run("evsynth", "init", tmp_path, "--force", fails=True)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_edit_keeps_the_comments(fresh):
    before = (fresh / "params.yaml").read_text()
    edit_params(fresh / "params.yaml", {"dataset.clips_per_class": 7})
    assert (fresh / "params.yaml").read_text() == before.replace("clips_per_class: 4", "clips_per_class: 7")


def test_the_checkouts_settings_are_complete():
    values = read_params(TEMPLATE / "params.yaml")
    assert resolve(values, "params.yaml").model_dump() == values


def test_the_file_opens_with_what_people_change(fresh):
    keys = [
        f"{name}.{key}" for name, own in list(read_params(fresh / "params.yaml").items())[1:] for key in own
    ]
    assert {"dataset.clips_per_class", "dataset.seconds", "cleaning.method", "source.classes"} <= set(
        keys[:12]
    )


def test_a_setting_that_is_left_out_is_named_with_its_value(run, fresh):
    assert "leaves out" not in run("evsynth", "stage", "fingerprint", cwd=fresh)
    (fresh / "params.yaml").write_text((fresh / "params.yaml").read_text().replace("  guidance: 1.1\n", ""))
    assert "therefore sampling.guidance: 1.1\n" in run("evsynth", "stage", "fingerprint", cwd=fresh)


def test_the_sizes_that_a_start_brings_are_written_to_the_settings(run, init, built, workspace, tmp_path):
    start = f"classifier.start={built / 'data/models/classifier'}"
    new = init(tmp_path / "new", start, "classifier.network.width=64")
    assert read_params(new / "params.yaml")["classifier"]["network"]["width"] == 4
    shutil.copy(new / "params.yaml", workspace)
    edit_params(workspace / "params.yaml", {"classifier.network.width": 64})
    assert "has the sizes of its start" in run("evsynth", "stage", "train-classifier", cwd=workspace)
    assert (workspace / "params.yaml").read_text() == (new / "params.yaml").read_text()


def test_a_mistyped_setting_is_named_before_any_data_are_read(run, tmp_path):
    options = ["--source", "folder", "--data", "gone", "--set", "dataset.second=2"]
    assert "Did you mean seconds?" in run("evsynth", "init", "new", *options, cwd=tmp_path, fails=True)


def test_stages_holds_a_file_for_each_stage_and_nothing_else():
    files = {stage_file(name) for name in read_stages(Workspace(TEMPLATE))}
    assert {path for path in (PACKAGE / "stages").glob("*.*") if path.stem != "__init__"} == files


def test_the_settings_are_checked_without_torch(run, fresh):
    code = "from evsynth.cli import app; app(['stage', 'fingerprint'], standalone_mode=False); "
    code += "import sys; print(*sys.modules)"
    assert not {"torch", "pandas", "prefect", "dvc"} & set(run(sys.executable, "-c", code, cwd=fresh).split())


def test_a_wheel_carries_the_workspace_and_the_data_files(run, archive, tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, TEMPLATE)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    for root, name in [(tmp_path / "from wheel", "wheel"), (tmp_path / "from checkout", None)]:
        run("evsynth", "init", root, "--source", "n-mnist", "--data", archive, env=name and env)
        run("evsynth", "stage", "fingerprint", cwd=root, env=name and env)
    for name in [
        *FILES,
        "params.yaml",
        "prompts/n-mnist.yaml",
        "data/fingerprints/curate",
        "data/fingerprints/publish",
    ]:
        assert (tmp_path / "from wheel" / name).read_bytes() == (
            tmp_path / "from checkout" / name
        ).read_bytes()
    assert (tmp_path / "site/evsynth/template/dvc.yaml").exists()
