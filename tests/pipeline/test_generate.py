import shutil
import signal

import pandas as pd
import pytest

import evsynth
from evsynth.formats.dataset import Dataset
from evsynth.workspace.generate import Generation


def test_the_command_and_the_function_make_the_same_clips(run, built, tmp_path):
    prompts = ["a handwritten seven", "the digit two"]
    options = ["-n", 3, "--seconds", 0.7, "--seed", 5]
    output = run("evsynth", "generate", *prompts, "-o", tmp_path / "out", *options, "--workspace", built)
    assert str(built) in output
    manifest = pd.read_parquet(tmp_path / "out/manifest.parquet")
    assert manifest.label.tolist() == [7, 7, 7, 2, 2, 2]
    assert manifest.prompt.tolist() == [prompts[0]] * 3 + [prompts[1]] * 3
    assert set(manifest.duration_us) == {700_000}
    dataset = Dataset(tmp_path / "out")
    assert list(map(dataset.clip, dataset.rows)) == evsynth.generate(
        prompts, 3, seconds=0.7, seed=5, workspace=built
    )
    assert "--force" in run("evsynth", "generate", "x", "-o", tmp_path / "out", cwd=built, fails=True)


def test_refused_prompts_are_quoted_and_nothing_is_written(run, built, tmp_path):
    prompts = ["the digit two", "a dog runs on a beach", ""]
    output = run("evsynth", "generate", *prompts, "-o", tmp_path / "out", cwd=built / "prompts", fails=True)
    assert "'a dog runs on a beach'" in output and "'' is empty" in output and "digit two" not in output
    assert not list(tmp_path.iterdir())


def test_labels(built, tmp_path):
    generation = Generation(["the digit two"], 1, None, 0, built)
    for label, expected in [("mine", (0, "mine")), ("2", (2, "2"))]:
        generation.write(tmp_path / label, label, force=False)
        [row] = Dataset(tmp_path / label).rows
        assert (row.label, row.class_name, row.duration_us) == (*expected, 450_000)
    with pytest.raises(evsynth.UserError, match="would mislabel"):
        generation.write(tmp_path / "wrong", "3", force=False)
    for inside in ("data", "data/models", "data/models/diffusion"):
        with pytest.raises(evsynth.UserError, match="destroy"):
            generation.write(built / inside, None, force=True)


def test_nothing_is_written_in_or_around_what_a_build_needs(run, built, archive):
    folders = ("data", "data/models/diffusion", "data/real", "data/dataset/more")
    for output in (*folders, archive.parent):
        command = ("evsynth", "generate", "the digit two", "-o", output, "--force")
        assert "which a build needs" in run(*command, cwd=built, fails=True)


def test_without_a_seed_each_run_draws_one_and_says_which(built, tmp_path, capsys):
    Generation(["the digit two"], 1, None, None, built).write(tmp_path, None, force=False)
    dataset = Dataset(tmp_path)
    seed, clips = dataset.provenance["settings"]["seed"], [dataset.clip(dataset.rows[0])]
    assert f"with seed {seed}" in capsys.readouterr().err
    assert evsynth.generate("the digit two", workspace=built) != clips
    assert evsynth.generate("the digit two", workspace=built, seed=seed) == clips
    assert dataset.rows[0].copy_distance >= 1 and dataset.rows[0].caption == "the handwritten digit 2"


def test_a_model_of_recordings_generates_only_beside_them(workspace):
    shutil.rmtree(workspace / "data/real")
    with pytest.raises(evsynth.UserError, match="checked for being a copy"):
        evsynth.generate("the digit two", workspace=workspace)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_stopped_keeps_its_finished_clips(run, start, eventually, built, tmp_path, number):
    options = ["-o", "out", "-n", 1_000_000, "--workspace", built]
    process = start("evsynth", "generate", "the digit two", *options, cwd=tmp_path)
    eventually(lambda: any(tmp_path.glob(".partial-*/new/events/*")))
    for _ in range(2):
        process.send_signal(number)
    assert process.wait(60) == 128 + number and "Traceback" not in process.printed()
    assert f"The first {len(Dataset(tmp_path / 'out'))} of 1000000 clips" in process.printed()
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    run("evsynth", "verify", tmp_path / "out")


@pytest.mark.parametrize(
    "bad", [{"n": 0}, {"seconds": 0}, {"seconds": float("nan")}, {"seconds": 1e9}, {"seed": -1}]
)
def test_numbers_out_of_range(built, bad):
    with pytest.raises(evsynth.UserError, match=f"{next(iter(bad))} is"):
        evsynth.generate("the digit two", workspace=built, **bad)


def test_a_workspace_that_has_not_trained_yet(init, tmp_path):
    with pytest.raises(evsynth.UserError, match="dvc repro"):
        evsynth.generate("the digit two", workspace=init(tmp_path / "new"))
