from pathlib import Path

import typer


def serve() -> None:
    """Serve this workspace's build through Prefect.

    Starts Prefect's server on 127.0.0.1, unless PREFECT_API_URL names one. Once it is ready, start a build
    from the same folder with: prefect deployment run build-dataset/local --watch
    """
    from evsynth.workspace import Workspace, serving

    raise typer.Exit(serving.serve(Workspace.require(Path.cwd())))
