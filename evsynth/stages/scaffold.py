"""Writing a new workspace."""

import shutil
from pathlib import Path

from evsynth.files import require_empty
from evsynth.settings.params import write_params
from evsynth.settings.schema import Settings
from evsynth.stages.configuration import check
from evsynth.workspace import Workspace

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workspace's files; a checkout is itself a workspace.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent
FILES = [
    "dvc.yaml",
    "prefect.toml",
    "flows/build_dataset.py",
    ".dvc/config",
    ".dvc/.gitignore",
    "data/.gitignore",
]
IGNORED = "/.evsynth/\n/dvc_plots/\n__pycache__/\n"


def create_workspace(folder: Path, settings: Settings, *, force: bool) -> Workspace:
    """With `force`, replace the workspace's own files. Others, and DVC's and git's settings, stay."""
    workspace = Workspace(folder.resolve())
    require_empty(folder, force=force)
    check(workspace, settings)
    for name in [*FILES, f"prompts/{settings.source.name}.yaml"]:
        source, target = TEMPLATE / name, workspace.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if not (target.exists() and (name.startswith(".dvc/") or target.samefile(source))):
            shutil.copyfile(source, target)
    if not (workspace.root / ".gitignore").exists():
        (workspace.root / ".gitignore").write_text(IGNORED)
    write_params(workspace.params, settings)
    follow_git(workspace)
    return workspace


def follow_git(workspace: Workspace) -> None:
    """DVC must be told when a folder is no git repository, and must hear when it becomes one."""
    local = workspace.root / ".dvc/config.local"
    under_git = (workspace.root / ".git").exists()
    if under_git == (local.exists() and b"no_scm" in local.read_bytes()):
        from dvc.config import Config

        with Config(str(local.parent)).edit("local") as config:
            if under_git:
                config["core"].pop("no_scm", None)
            else:
                config["core"]["no_scm"] = True
