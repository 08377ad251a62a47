"""Builds that are killed, interrupted, starved of disk or run twice, with real processes."""

import resource
import shutil
import socket
import sys

import psutil
import pytest

from evsynth.files import PACKAGE
from evsynth.latent.config import weight_hashes
from evsynth.parallel import cores
from evsynth.workspace.init import TEMPLATE
from evsynth.workspace.params import edit_params

pytestmark = pytest.mark.slow
FOREVER = 10_000_000


@pytest.fixture
def cold(workspace):
    """A built workspace in which a forced stage has nothing to go on from, and saves at every chance."""
    shutil.rmtree(workspace / ".evsynth")
    edit_params(workspace / "params.yaml", {"compute.checkpoint_seconds": 0})
    return workspace


@pytest.fixture
def under_way(start, eventually, processes_in):
    """Start a stage through DVC, and return both processes once it has saved some work."""

    def under_way(folder, stage, env=None):
        dvc = start("dvc", "repro", "--force", "--single-item", stage, cwd=folder, env=env)
        [process, *_] = eventually(lambda: processes_in(folder, f"bin/evsynth stage {stage}"))
        saved = f".evsynth/{stage}/*/*.safetensors"
        eventually(lambda: any(folder.glob(saved)) or dvc.poll() is not None, pause=0.002)
        assert dvc.poll() is None, dvc.printed()
        return dvc, process

    return under_way


@pytest.fixture
def ends_as_unbroken(run, built, eventually, processes_in):
    def ends_as_unbroken(folder, stage, *expected):
        eventually(lambda: not processes_in(folder), 20)
        # Unforced, DVC would take the outputs of the unbroken build from its cache.
        output = run("dvc", "repro", "--force", "--single-item", stage, cwd=folder)
        assert all(words in output for words in expected), output
        assert (folder / "dvc.lock").read_text() == (built / "dvc.lock").read_text()
        assert not list(folder.glob("data/**/.partial-*"))

    return ends_as_unbroken


@pytest.mark.parametrize(
    "stage", ["train-autoencoder", "train-diffusion", "train-classifier", "synthesize", "evaluate"]
)
def test_a_killed_stage_goes_on_where_it_was(cold, under_way, ends_as_unbroken, stage):
    dvc, process = under_way(cold, stage)
    process.kill()
    assert dvc.wait(60) != 0
    ends_as_unbroken(cold, stage, "Resuming from", f"Running {stage} on c")


@pytest.mark.parametrize("stage", ["train-autoencoder", "train-diffusion", "train-classifier"])
def test_on_two_threads_too_a_killed_stage_ends_as_an_unbroken_one(run, cold, under_way, stage):
    two, model = (
        {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2"},
        cold / "data/models" / stage.removeprefix("train-"),
    )
    assert "Resuming" not in run("evsynth", "stage", stage, cwd=cold, env=two)
    unbroken = weight_hashes(model)
    dvc, process = under_way(cold, stage, two)
    process.kill()
    assert dvc.wait(60) != 0
    assert "Resuming from" in run("evsynth", "stage", stage, cwd=cold, env=two)
    assert weight_hashes(model) == unbroken


def test_beside_busy_programs_a_stage_takes_one_thread_unless_told_otherwise(run, start, cold, built):
    if cores() == 1:
        pytest.skip("needs two cores")
    for _ in range(2 * cores()):
        start(sys.executable, "-c", "while True: pass", cwd=cold)
    unset = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"])
    assert "torch takes 1 of" in run("evsynth", "stage", "train-classifier", cwd=cold, env=unset)
    assert weight_hashes(cold / "data/models/classifier") == weight_hashes(built / "data/models/classifier")
    assert "torch takes" not in run("evsynth", "stage", "train-classifier", cwd=cold, env={})


@pytest.mark.parametrize("how", ["Ctrl-C", "kill -9"])
def test_a_local_cluster_ends_with_its_build(cold, under_way, ends_as_unbroken, processes_in, how):
    edit_params(cold / "params.yaml", {"compute.scheduler": "local", "compute.workers": 1})
    dvc, process = under_way(cold, "synthesize")
    process.suspend()
    sockets = [c for own in processes_in(cold) for c in own.net_connections() if c.status == "LISTEN"]
    if how == "Ctrl-C":
        dvc.interrupt()
        process.resume()
    else:
        process.kill()
    assert dvc.wait(60) != 0 and "Traceback" not in dvc.printed(), dvc.printed()
    assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}
    edit_params(cold / "params.yaml", {"compute.scheduler": None})
    ends_as_unbroken(cold, "synthesize", "Resuming from")


@pytest.mark.parametrize("victim", ["everyone", "worker"])
def test_the_simulators_processes_end_with_it(run, start, eventually, processes_in, tmp_path, victim):
    run("evsynth", "init", tmp_path, "--set", "source.clips_per_class=1000")
    stage = start("evsynth", "stage", "ingest", cwd=tmp_path)
    eventually(lambda: any(tmp_path.glob("data/.partial-*/new/events/*")))
    if victim == "worker":
        processes_in(tmp_path, "spawn_main")[0].kill()
    else:
        stage.interrupt()
    assert stage.wait(60) != 0 and "Traceback" not in stage.printed(), stage.printed()
    assert ("worker process was killed" in stage.printed()) == (victim == "worker")
    eventually(lambda: not processes_in(tmp_path), 20)
    assert [path.name for path in (tmp_path / "data").iterdir()] == [".gitignore"]


def test_a_cluster_survives_a_killed_worker_and_refuses_other_code(
    cold, built, start, run, under_way, eventually, tmp_path
):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, elsewhere = f"tcp://127.0.0.1:{port}", tmp_path / "elsewhere"
    elsewhere.mkdir()
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    start("dask", "scheduler", "--port", port, *private, cwd=elsewhere)

    def worker(**env):
        process = start(
            "dask", "worker", address, "--nthreads", 1, "--no-nanny", *private, cwd=elsewhere, env=env
        )
        eventually(lambda: "Registered to" in process.printed())
        return process

    doomed = worker()
    edit_params(cold / "params.yaml", {"compute.scheduler": address})
    dvc, _ = under_way(cold, "synthesize")
    doomed.kill()
    second = worker()
    assert dvc.wait(120) == 0, dvc.printed()
    assert (cold / "dvc.lock").read_text() == (built / "dvc.lock").read_text()
    assert not list(elsewhere.iterdir())

    second.kill()
    edited = shutil.copytree(PACKAGE, tmp_path / "edited/evsynth")
    (edited / "names.py").write_text((edited / "names.py").read_text() + "\n")
    worker(PYTHONPATH=str(edited.parent))
    edit_params(cold / "params.yaml", {"dataset.clips_per_class": 40})
    assert "worker has another evsynth" in run("evsynth", "stage", "synthesize", cwd=cold, fails=True, env={})


def test_a_second_build_is_kept_out_and_a_stage_dies_with_dvc(
    run, start, cold, under_way, eventually, processes_in
):
    edit_params(cold / "params.yaml", {"classifier.steps": FOREVER})
    dvc, stage = under_way(cold, "train-classifier")
    assert "is busy" in run("dvc", "repro", cwd=cold, fails=True)
    second = start("evsynth", "stage", "fingerprint", cwd=cold)
    eventually(lambda: "Waiting for a stage of another build" in second.printed())
    assert stage.is_running()
    dvc.kill()
    assert second.wait(60) == 0
    eventually(lambda: not processes_in(cold), 20)


@pytest.mark.parametrize("changed", ["settings", "weights", "revision"])
def test_no_checkpoint_outlives_a_change(run, cold, built, under_way, tmp_path, changed):
    package, start = tmp_path / "edited/evsynth", tmp_path / "start"
    shutil.copytree(built / "data/models/classifier", start, copy_function=shutil.copyfile)
    edit_params(cold / "params.yaml", {"classifier.start": str(start)})
    run("evsynth", "stage", "fingerprint", cwd=cold)
    dvc, process = under_way(cold, "train-classifier")
    process.kill()
    dvc.wait(60)
    [stale] = cold.glob(".evsynth/train-classifier/*/checkpoint.safetensors")
    if changed == "settings":
        edit_params(cold / "params.yaml", {"augmentation.shift": 0.01})
    elif changed == "weights":
        weights = start / "classifier.safetensors"
        weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    else:
        shutil.copytree(PACKAGE, package)
        revise = [sys.executable, TEMPLATE / "tools/revise.py", "--changed", "train-classifier"]
        run(*revise, env={"PYTHONPATH": str(package.parent)})
    for stage in ("fingerprint", "train-classifier"):
        output = run("evsynth", "stage", stage, cwd=cold, env={"PYTHONPATH": str(package.parent)})
    assert "Resuming" not in output and not stale.exists()


def test_settings_that_change_under_a_stage_are_not_recorded_as_built(cold, built, under_way):
    dvc, process = under_way(cold, "train-classifier")
    process.suspend()
    edit_params(cold / "params.yaml", {"classifier.steps": 11})
    process.resume()
    assert dvc.wait(60) != 0 and "changed while train-classifier ran" in dvc.printed()
    assert (cold / "dvc.lock").read_text() == (built / "dvc.lock").read_text()


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux")
@pytest.mark.parametrize("stage", ["train-classifier", "synthesize", "publish"])
def test_a_disk_that_takes_no_more_loses_nothing(run, start, cold, built, eventually, processes_in, stage):
    dvc = start("dvc", "repro", "--force", "--single-item", stage, cwd=cold)
    for process in eventually(lambda: processes_in(cold, f"bin/evsynth stage {stage}"), pause=0.01):
        process.rlimit(resource.RLIMIT_FSIZE, (6000, 6000))
    assert dvc.wait(120) != 0
    assert "File too large" in dvc.printed() and "Traceback" not in dvc.printed(), dvc.printed()
    assert (cold / "data/dataset").exists()
    assert not list(cold.glob("data/**/.partial-*"))
    run("dvc", "checkout", cwd=cold)
    run("evsynth", "verify", cold / "data/dataset")
    name = "data/dataset/manifest.parquet"
    assert (cold / name).read_bytes() == (built / name).read_bytes()


def test_with_no_network_only_the_text_model_is_needed(run, cold, built, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        run("dvc", "repro", "--force", "--single-item", "curate", cwd=cold, env=offline)
        assert (cold / "dvc.lock").read_text() == (built / "dvc.lock").read_text()
        empty = offline | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
        output = run("evsynth", "generate", "someone claps", "-o", "out", cwd=tmp_path, env=empty, fails=True)
    assert "hf download microsoft/xclip-base-patch32" in output and not (tmp_path / "out").exists()
