"""Keeping DVC in step with git."""

from evsynth.workspace import Workspace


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
