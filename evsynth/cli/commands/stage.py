from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer


def stage(name: Annotated[str, typer.Argument(help="A stage of dvc.yaml.")]) -> None:
    """Run one stage. `dvc repro` calls this."""
    from evsynth.errors import UserError
    from evsynth.stages.configuration import load_settings
    from evsynth.stages.graph import read_stages, stage_file
    from evsynth.workspace import Workspace

    workspace = Workspace.require(Path.cwd())
    stages = [known for known in read_stages(workspace) if stage_file(known).exists()]
    if name not in stages:
        raise UserError(
            f"{name!r} is no stage of evsynth's in {workspace.graph}. Choose from {', '.join(stages)}."
        )
    settings = load_settings(workspace)
    import_module(f"evsynth.stages.{stage_file(name).stem}").run(workspace, settings)
