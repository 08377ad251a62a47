"""The folders that a workspace reads or builds, into which no other command may write."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evsynth.errors import UserError
from evsynth.models.config import SHIPPED
from evsynth.settings.params import read_params
from evsynth.workspace import Workspace

INPUTS = {"source": ("data", "pretrain")} | dict.fromkeys(
    ("autoencoder", "diffusion", "classifier"), ("start",)
)


def require_apart(output: Path, *near: Path) -> None:
    """Refuse an output in or around those of the workspaces that hold it, the current folder or `near`."""
    target = output.resolve()
    workspaces = filter(None, map(Workspace.find, {target, Path.cwd(), *near}))
    for folder in [SHIPPED, *(path for workspace in workspaces for path in _guarded(workspace))]:
        if folder.resolve().is_relative_to(target) or target.is_relative_to(folder.resolve()):
            raise UserError(
                f"Writing {output} could destroy or mix with {folder}, which a build needs. "
                "Choose another folder."
            )


def _guarded(workspace: Workspace) -> Iterator[Path]:
    yield from (workspace.data / "models", workspace.fingerprints, *workspace.built_folders)
    # Settings with a mistake in them are no reason to refuse an export.
    with suppress(UserError, AttributeError):
        values = read_params(workspace.params)
        for section, keys in INPUTS.items():
            given = {str(values.get(section, {}).get(key) or "") for key in keys} - {"", "scratch", "shipped"}
            yield from filter(Path.exists, map(workspace.named, given))
