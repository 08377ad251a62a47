"""The folders that a workspace reads or builds, into which no other command may write."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evsynth.errors import UserError
from evsynth.formats.dataset import MANIFEST
from evsynth.latent.config import SHIPPED
from evsynth.training.settings import SCRATCH, SHIPPED_START
from evsynth.workspace import Workspace
from evsynth.workspace.params import read_params
from evsynth.workspace.paths import MODELS

INPUTS = {"source": ("data", "pretrain")} | dict.fromkeys(MODELS, ("start",))


def require_apart(output: Path, near: Path, *, reads: bool = False) -> None:
    """Refuse an output in or around those of the workspaces that hold it, the current folder or `near`.

    A command that `reads` the dataset `near` may neither write around that, nor into any dataset.
    """
    target = output.resolve()
    workspaces = filter(None, map(Workspace.find, {target, Path.cwd(), near}))
    for folder in [SHIPPED, *(path for workspace in workspaces for path in _guarded(workspace))]:
        if folder.resolve().is_relative_to(target) or target.is_relative_to(folder.resolve()):
            raise UserError(
                f"Writing {output} could destroy or mix with {folder}, which a build needs. "
                "Choose another folder."
            )
    if reads and near.resolve().is_relative_to(target):
        raise UserError(f"Writing {output} would destroy the input {near}. Choose another output.")
    if reads and (holders := [folder for folder in target.parents if (folder / MANIFEST).is_file()]):
        raise UserError(f"{output} lies inside the dataset {holders[0]}. Choose a folder outside it.")


def _guarded(workspace: Workspace) -> Iterator[Path]:
    yield from (workspace.data / "models", workspace.fingerprints, *workspace.built_folders)
    # Settings with a mistake in them are no reason to refuse an export.
    with suppress(UserError, AttributeError):
        values = read_params(workspace.params)
        for section, keys in INPUTS.items():
            given = {str(values.get(section, {}).get(key) or "") for key in keys}
            yield from filter(Path.exists, map(workspace.named, given - {"", SCRATCH, SHIPPED_START}))
