"""The build as a Prefect flow: a task for each stage of dvc.yaml. `evsynth serve` runs this file."""

import base64
import json
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.artifacts import create_image_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import State

from evsynth.errors import UserError
from evsynth.workspace import Workspace
from evsynth.workspace.driver import exclusive_build, reproduce
from evsynth.workspace.graph import read_stages

WORKSPACE = Workspace(Path(__file__).resolve().parents[1])


def worth_retrying(_task: object, _run: object, state: State[Any]) -> bool:
    """After a killed process or a lost connection the stage resumes. A user's mistake would only recur."""
    return not isinstance(state.data, UserError)


@task(retries=2, retry_delay_seconds=[2, 20], retry_condition_fn=worth_retrying, cache_policy=NO_CACHE)
def run_stage(stage: str) -> str:
    reproduce(WORKSPACE, stage, get_run_logger().info)
    return stage


@flow(name="build-dataset")
def build_dataset(
    clips_per_class: int | None = None, seconds: float | None = None, seed: int | None = None
) -> None:
    """Build data/dataset. A parameter that is given is written to params.yaml, and stays there."""
    given = {"dataset.clips_per_class": clips_per_class, "dataset.seconds": seconds, "seed": seed}
    changes = {key: value for key, value in given.items() if value is not None}
    with exclusive_build(WORKSPACE, changes):
        for key, value in changes.items():
            get_run_logger().info("Wrote %s = %s to params.yaml", key, value)
        before: list[Any] = []
        for stage, definition in read_stages(WORKSPACE).items():
            group = definition.get("meta", {}).get("group", "other")
            named = run_stage.with_options(name=stage, task_run_name=stage, tags=[group])
            before = [named(stage, wait_for=before, return_state=True)]
            before[0].result()
        leave_artifacts()


def leave_artifacts() -> None:
    metrics = json.loads(WORKSPACE.metrics.read_bytes())
    rows = [
        {"measure": f"{part}.{name}", "value": value}
        for part in metrics
        for name, value in metrics[part].items()
    ]
    create_table_artifact(rows, key="metrics", description="data/metrics.json")
    picture = base64.b64encode(WORKSPACE.comparison.read_bytes()).decode()
    create_image_artifact(
        f"data:image/png;base64,{picture}", key="clips", description="Source and generated clips"
    )


if __name__ == "__main__":
    build_dataset.serve(name="local", limit=1)
