from pathlib import Path
from typing import Annotated

import typer

from evsynth.cli.options import Force
from evsynth.imports import heavy_imports


def generate(
    prompts: Annotated[list[str], typer.Argument(metavar="PROMPT...", help="Each in quotes.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The dataset to write.")],
    n: Annotated[int, typer.Option("-n", help="Clips a prompt.")] = 1,
    seconds: Annotated[
        float | None, typer.Option(help="A clip's length; by default, dataset.seconds.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Repeats a run; by default, a fresh one.")] = None,
    label: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The clips' class; by default, the one that each prompt asks for."),
    ] = None,
    workspace: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Whose model to use; by default, the current workspace's or the shipped one."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Make clips straight from the model, neither cleaned nor gated."""
    from evsynth.formats.outputs import require_replaceable
    from evsynth.load import sharing_cores
    from evsynth.workspace.guarded import require_apart

    require_apart(output, workspace or Path.cwd())
    require_replaceable(output, force=force)

    with sharing_cores(), heavy_imports():
        from evsynth.workspace.generate import Generation

    total = Generation(prompts, n, seconds, seed, workspace).write(output, label, force=force)
    typer.echo(f"Wrote {total} {'clip' if total == 1 else 'clips'} to {output}")
