import getpass
import json
import shutil
import sys
from functools import partial

import pandas as pd
import pytest

from evsynth.formats.dataset import Dataset
from evsynth.workspace.init import TEMPLATE
from evsynth.workspace.params import edit_params

RELEASED = TEMPLATE / "tests/formats/format-1/workspace"
PLAIN_PANDAS = """
import sys, pandas as pd
manifest = pd.read_parquet("manifest.parquet").set_index("clip_id")
events = pd.read_parquet("events", filters=[("clip_id", "==", 17)])
assert "evsynth" not in sys.modules and len(events) == manifest.n_events[17] > 0
assert events.t.is_monotonic_increasing
print(*events.dtypes)
"""


def clips(folder):
    dataset = Dataset(folder)
    return [dataset.clip(row) for row in dataset.rows]


def test_the_dataset_follows_the_format(run, built):
    folder = built / "data/dataset"
    manifest = pd.read_parquet(folder / "manifest.parquet")
    assert manifest.clip_id.tolist() == list(range(40))
    assert manifest.groupby(["class_name", "split"]).size().tolist() == [3, 1] * 10
    assert (manifest.class_name == manifest.label.astype(str)).all()
    assert manifest[["width", "height", "duration_us"]].drop_duplicates().values.tolist() == [
        [28, 20, 450_000]
    ]
    assert manifest.seed.is_unique and manifest.removed_share.between(0, 1).all()
    assert {"rejected.parquet", "README.md", "croissant.json", "index.html"} <= {
        p.name for p in folder.iterdir()
    }
    assert run(sys.executable, "-c", PLAIN_PANDAS, cwd=folder).split() == [
        "int64",
        "int64",
        "int16",
        "int16",
        "int8",
    ]
    run("evsynth", "verify", folder)


def test_the_example_trains_on_a_built_dataset(run, built):
    example = TEMPLATE / "examples/train_classifier.py"
    assert "of 10" in run(
        sys.executable, example, "data/dataset", "--test", "data/real", "--epochs", 1, cwd=built
    )


def test_set_aside_wordings_are_in_no_clip(built):
    prompts = pd.read_parquet(built / "data/prompts.parquet")
    used = set(pd.read_parquet(built / "data/dataset/manifest.parquet").prompt)
    assert (prompts.status == "held_out").sum() == 10
    assert used == set(prompts.prompt[prompts.status == "train"])


def test_nothing_of_this_machine_is_in_a_dataset_or_a_model(built, archive):
    shared = [
        path
        for name in ("dataset", "models")
        for path in (built / "data" / name).rglob("*")
        if path.is_file()
    ]
    for path in shared:
        for secret in (archive.stem, archive.parent.name, built.name, f"/{getpass.getuser()}/", "/tmp/"):
            assert secret.encode() not in path.read_bytes(), path


def test_metrics_curves_and_the_table_of_models(run, built, tmp_path):
    shown = json.loads(run("dvc", "metrics", "show", "--json", cwd=built))
    metrics = shown[""]["data"]["data/metrics.json"]["data"]
    assert (metrics["gate"]["validation_clips"], metrics["usefulness"]["test_clips"]) == (10, 10)
    assert metrics["before_gate"]["clips"] == 20
    run("dvc", "plots", "show", "--out", tmp_path, cwd=built)
    assert (tmp_path / "index.html").read_text().count("vegaEmbed(") == 3
    models = pd.read_parquet(built / "data/models.parquet").set_index("name")
    assert models.sha256["diffusion"] == Dataset(built / "data/dataset").provenance["models"]["denoiser"]
    assert models.score["autoencoder"] == metrics["autoencoder"]["f1"]


def test_each_change_reruns_only_what_it_concerns(repro, built, workspace, archive, tmp_path):
    (workspace / "data/.partial-of-a-killed-stage").mkdir()
    assert list(repro(workspace)) == ["fingerprint"]
    assert not list(workspace.glob("data/.partial-*"))
    moved = shutil.copy(archive, tmp_path / "moved.zip")
    edit_params(workspace / "params.yaml", {"compute.workers": 1, "source.data": str(moved)})
    assert list(repro(workspace)) == ["fingerprint"]
    edit_params(workspace / "params.yaml", {"dataset.clips_per_class": 18})
    assert list(repro(workspace)) == ["fingerprint", "synthesize", "evaluate", "publish"]
    grown = clips(workspace / "data/dataset")
    assert len(grown) == 180
    assert grown[:40] == clips(built / "data/dataset")


def test_growth_past_the_measured_clips_trains_no_classifier(run, workspace):
    edit_params(workspace / "params.yaml", {"evaluate.measured_clips": 4})
    assert "classifier:" in run("evsynth", "stage", "evaluate", cwd=workspace)
    before = json.loads((workspace / "data/metrics.json").read_text())
    edit_params(workspace / "params.yaml", {"dataset.clips_per_class": 5})
    assert "Resuming from 50 clips" in run("evsynth", "stage", "synthesize", cwd=workspace)
    assert "classifier:" not in run("evsynth", "stage", "evaluate", cwd=workspace)
    after = json.loads((workspace / "data/metrics.json").read_text())
    assert after["dataset"]["clips"] == 50 and after["realism"] == before["realism"]


def test_a_users_files_in_a_built_folder_are_set_aside_by_name(repro, built, workspace):
    mine = {
        "dataset/LICENSE": "mine",
        "dataset/.git/HEAD": "ref",
        "dataset/README.md": "edited",
        "real/n": "note",
    }
    for name, text in mine.items():
        (workspace / "data" / name).parent.mkdir(exist_ok=True)
        (workspace / "data" / name).write_text(text)
    output = repro(workspace)["fingerprint"]
    assert {name: (workspace / "data/set-aside" / name).read_text() for name in mine} == mine
    assert "data/set-aside/dataset/LICENSE" in output and "dataset.license" in output
    assert (workspace / "dvc.lock").read_text() == (built / "dvc.lock").read_text()
    (workspace / "data/dataset/LICENSE").write_text("again")
    repro(workspace, "publish", single_item=True)
    assert (workspace / "data/set-aside/dataset/LICENSE-2").read_text() == "again"


def test_the_licence_and_the_makers_words_are_settings(repro, workspace):
    words = {"dataset.license": "CC BY-SA 4.0", "dataset.description": "Made for <b>tests</b>.\n\nCite it."}
    edit_params(workspace / "params.yaml", words)
    assert list(repro(workspace)) == ["fingerprint", "publish"]
    card = (workspace / "data/dataset/README.md").read_text()
    assert "license: cc-by-sa-4.0" in card and "Made for \\<b\\>tests\\</b\\>.\n\nCite it.\n" in card
    assert "Cite it." in json.loads((workspace / "data/dataset/croissant.json").read_text())["description"]


@pytest.mark.parametrize("cache", ["as it comes", "hardlink,copy"])
def test_a_write_to_a_published_shard_reaches_nothing_else_and_is_undone(run, repro, built, workspace, cache):
    if cache != "as it comes":
        with (workspace / ".dvc/config").open("a") as file:
            file.write(f'[cache]\n    type = "{cache}"\n')
        run("dvc", "checkout", "--relink", cwd=workspace)
    repro(workspace, "publish", force=True, single_item=True)
    repro(workspace)
    shard = workspace / "data/dataset/events/000-000000.parquet"
    assert shard.stat().st_nlink == 1
    for cure in (partial(run, "dvc", "checkout", "--force", cwd=workspace), partial(repro, workspace)):
        with shard.open("r+b") as file:
            file.write(b"oops")
        cure()
        assert clips(shard.parents[1]) == clips(workspace / "data/synthesis") == clips(built / "data/dataset")


def test_the_card_has_the_deformation_that_the_build_came_to(run, workspace):
    [pilots] = workspace.glob(".evsynth/synthesize/*/pilots/*/result.json")
    pilots.write_text(json.dumps({"deformation": 1.25}))
    for stage in ("synthesize", "publish"):
        run("evsynth", "stage", stage, cwd=workspace)
    assert "| settings.sampling.deformation | 1.25 |" in (workspace / "data/dataset/README.md").read_text()


def test_low_yield_stops_the_build_and_the_last_dataset_stays(repro, built, workspace):
    edit_params(workspace / "params.yaml", {"gate.min_rate": 100.0, "gate.min_yield": 0.6})
    output = repro(workspace, fails="synthesize")["synthesize"]
    assert "Class '0' cannot be filled: 0 of 16" in output
    assert "gate.min_rate" in output
    assert set(pd.read_parquet(workspace / "data/rejects/rejected.parquet").reason) == {"empty"}
    assert len(clips(workspace / "data/rejects")) == 16
    assert clips(workspace / "data/dataset") == clips(built / "data/dataset")


def test_zero_steps_copy_a_start(repro, init, built, tmp_path):
    names = ["autoencoder", "diffusion", "classifier"]
    starts = [
        setting for n in names for setting in (f"{n}.steps=0", f"{n}.start={built / 'data/models' / n}")
    ]
    folder = init(tmp_path / "reuse", *starts)
    repro(folder, "synthesize")
    assert clips(folder / "data/synthesis") == clips(built / "data/dataset")


@pytest.mark.slow
def test_the_smoke_recipe_on_real_digits(run, repro_apart, samples, tmp_path):
    data = samples / "n-mnist-sample.zip"
    run("evsynth", "init", tmp_path, "--source", "n-mnist", "--data", data, "--recipe", "smoke")
    assert len(repro_apart(tmp_path)) == 9
    real = pd.read_parquet(tmp_path / "data/real/manifest.parquet")
    assert real.split.value_counts().to_dict() == {"train": 724, "test": 100, "validation": 76}
    assert real.groupby("class_name").size()["1"] == 98 + 14
    assert {(clip.sensor, clip.duration_us) for clip in clips(tmp_path / "data/dataset")} == {
        ((34, 34), 300_000)
    }


def test_no_block_outlives_a_change(run, workspace):
    stale = list(workspace.glob(".evsynth/synthesize/*/*.safetensors"))
    edit_params(workspace / "params.yaml", {"sampling.guidance": 2.5})
    assert "Resuming" not in run("evsynth", "stage", "synthesize", cwd=workspace)
    assert stale and not any(path.exists() for path in stale)


def test_the_first_releases_settings_and_graph_run_unedited(repro, built, workspace, archive):
    released = {name: RELEASED / f"released-{name}" for name in ("params.yaml", "dvc.yaml")}
    for name, path in (released | {"digits.zip": archive}).items():
        shutil.copyfile(path, workspace / name)
    shutil.rmtree(workspace / ".evsynth")
    assert list(repro(workspace)) == ["fingerprint", "synthesize", "publish"]
    assert all((workspace / name).read_bytes() == path.read_bytes() for name, path in released.items())
    assert clips(workspace / "data/dataset") == clips(built / "data/dataset")
