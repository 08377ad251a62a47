from pathlib import Path
from typing import Annotated

import typer


def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")]) -> None:
    """Run one stage. `dvc repro` calls this."""
    from evsynth.workspace import Workspace
    from evsynth.workspace.runner import run_stage

    run_stage(Workspace.require(Path.cwd()), name)
