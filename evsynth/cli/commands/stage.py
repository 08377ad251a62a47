from pathlib import Path
from typing import Annotated

import typer


def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")]) -> None:
    """Run one stage. `dvc repro` calls this."""
    from evsynth.stages.runner import run_stage
    from evsynth.workspace import Workspace

    run_stage(Workspace.require(Path.cwd()), name)
