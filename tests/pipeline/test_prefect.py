"""The flow, through a real Prefect server that `evsynth serve` starts."""

import json
import signal
import socket
import subprocess
from urllib.request import Request, urlopen

import pytest

from evsynth.workspace import Workspace
from evsynth.workspace.graph import read_stages
from evsynth.workspace.init import TEMPLATE
from evsynth.workspace.params import edit_params, read_params

pytestmark = pytest.mark.slow
DEPLOYMENT = ["prefect", "deployment", "run", "build-dataset/local"]


def on_a_free_port(folder):
    """Returns a way to call the server that the workspace will have."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "prefect.toml").write_text((folder / "prefect.toml").read_text().replace("4200", str(port)))

    def api(path, **body):
        request = Request(f"http://127.0.0.1:{port}/api/{path}", json.dumps(body).encode())
        request.add_header("Content-Type", "application/json")
        with urlopen(request) as response:
            return json.load(response)

    return api


@pytest.fixture(scope="module")
def served(init, environment, tmp_path_factory, eventually, processes_in):
    folder = init(tmp_path_factory.mktemp("served"), "dataset.clips_per_class=9")
    api = on_a_free_port(folder)
    log = folder.parent / "serve.log"
    with log.open("w") as file:
        server = subprocess.Popen(["evsynth", "serve"], cwd=folder, env=environment, stdout=file, stderr=file)
    try:
        eventually(lambda: "is being served" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield folder, api
    finally:
        server.terminate()
        server.wait(60)
    eventually(lambda: not processes_in(folder), 10)


@pytest.fixture(scope="module")
def finished(served, environment, eventually, processes_in):
    """A first run, during which one stage is killed."""
    folder, api = served
    command = [*DEPLOYMENT, "--watch", "--watch-interval", "1", "-p", "clips_per_class=4"]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as watch:
        for process in eventually(lambda: processes_in(folder, "evsynth stage train-autoencoder")):
            process.send_signal(signal.SIGKILL)
        output = watch.communicate(timeout=900)[0]
    assert watch.returncode == 0, output
    return api("flow_runs/filter")[0]["id"]


def tasks(api, flow_run):
    return api("task_runs/filter", flow_runs={"id": {"any_": [flow_run]}}, sort="EXPECTED_START_TIME_ASC")


def latest(api):
    return api("flow_runs/filter", sort="EXPECTED_START_TIME_DESC")[0]


def test_both_ways_in_leave_the_same_lock(served, finished, built, repro_apart):
    folder, _ = served
    assert (folder / "dvc.lock").read_text() == (built / "dvc.lock").read_text()
    assert (folder / "params.yaml").read_text() == (built / "params.yaml").read_text()
    assert repro_apart(folder) == ["fingerprint"]


def test_a_task_a_stage_and_a_killed_one_is_tried_again(served, finished, eventually):
    folder, api = served
    stages = list(read_stages(Workspace(folder)))
    eventually(
        lambda: [task["state_type"] for task in tasks(api, finished)] == ["COMPLETED"] * len(stages), 30
    )
    runs = tasks(api, finished)
    assert [task["name"] for task in runs] == stages
    assert [task["name"] for task in runs if task["run_count"] > 1] == ["train-autoencoder"]
    assert {tag for task in runs for tag in task["tags"]} == {"curate", "train", "synthesize"}


def test_metrics_and_a_picture_are_artifacts(served, finished):
    artifacts = {artifact["key"]: artifact["data"] for artifact in served[1]("artifacts/filter")}
    assert {"measure": "dataset.clips", "value": 40} in json.loads(artifacts["metrics"])
    assert artifacts["clips"].startswith("data:image/png;base64,iVBOR")


def test_the_server_listens_on_loopback_alone_and_its_port_is_not_shared(run, served, processes_in):
    folder, _ = served
    sockets = [
        c for process in processes_in(folder) for c in process.net_connections() if c.status == "LISTEN"
    ]
    assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}
    assert "is in use" in run("evsynth", "serve", cwd=folder, fails=True, env={})


def test_a_mistake_is_not_tried_again(run, served, finished, eventually):
    folder, api = served
    prompts = folder / "prompts/n-mnist.yaml"
    prompts.rename(folder / "aside")
    run(*DEPLOYMENT, "--watch", "--watch-interval", "1", cwd=folder, fails=True)
    (folder / "aside").rename(prompts)
    assert "n-mnist.yaml is missing" in latest(api)["state"]["message"]
    eventually(
        lambda: [(t["state_type"], t["run_count"]) for t in tasks(api, latest(api)["id"])] == [("FAILED", 1)],
        30,
    )


def test_a_bad_parameter_leaves_the_settings_alone(run, served, finished):
    folder, api = served
    run(*DEPLOYMENT, "--watch", "--watch-interval", "1", "-p", "clips_per_class=0", cwd=folder, fails=True)
    assert "dataset.clips_per_class should be greater" in latest(api)["state"]["message"]
    assert read_params(folder / "params.yaml")["dataset"]["clips_per_class"] == 4


def test_a_cancelled_run_leaves_no_stage_behind_and_the_next_goes_on(
    run, served, finished, eventually, processes_in
):
    folder, api = served
    edit_params(folder / "params.yaml", {"compute.checkpoint_seconds": 0, "autoencoder.steps": 80})
    run(*DEPLOYMENT, cwd=folder)
    [stage, *_] = eventually(lambda: processes_in(folder, "bin/evsynth stage train-autoencoder"))
    eventually(lambda: any(folder.glob(".evsynth/train-autoencoder/*/*.safetensors")), pause=0.002)
    stage.suspend()
    run("prefect", "flow-run", "cancel", latest(api)["id"], cwd=folder)
    eventually(lambda: not processes_in(folder, "evsynth stage") + processes_in(folder, "dvc repro"), 60)
    eventually(lambda: latest(api)["state_type"] == "CANCELLED", 60)
    assert "Resuming from step" in run("dvc", "repro", "train-autoencoder", cwd=folder)
    resumed = (folder / "dvc.lock").read_text()
    assert "Resuming" not in run("dvc", "repro", "--force", "--single-item", "train-autoencoder", cwd=folder)
    assert (folder / "dvc.lock").read_text() == resumed


def test_after_a_kill_nothing_runs_on_and_no_run_is_running(run, start, workspace, eventually, processes_in):
    api = on_a_free_port(workspace)
    edit_params(workspace / "params.yaml", {"autoencoder.steps": 10_000_000})
    # As the first release wrote it.
    flow = workspace / "flows/build_dataset.py"
    flow.write_text(flow.read_text().replace("evsynth.workspace.", "evsynth.stages.") + "# Mine.\n")

    def serving():
        server = start("evsynth", "serve", cwd=workspace)
        eventually(lambda: "is being served" in server.printed())
        return server

    def training():
        run(*DEPLOYMENT, cwd=workspace)
        eventually(lambda: processes_in(workspace, "bin/evsynth stage train-autoencoder"))

    def states():
        return {one["state_type"] for kind in ("flow_runs", "task_runs") for one in api(f"{kind}/filter")}

    server = serving()
    assert flow.read_text() == (TEMPLATE / "flows/build_dataset.py").read_text() + "# Mine.\n"
    training()
    processes_in(workspace, "dvc repro")[0].parent().kill()
    eventually(
        lambda: not processes_in(workspace, "dvc repro") + processes_in(workspace, "evsynth stage"), 30
    )
    eventually(lambda: states() == {"COMPLETED", "CRASHED"}, 60)
    training()
    server.kill()
    eventually(lambda: not processes_in(workspace), 60)
    server = serving()
    eventually(lambda: "RUNNING" not in states(), 60)
    server.terminate()
    eventually(lambda: not processes_in(workspace), 60)
