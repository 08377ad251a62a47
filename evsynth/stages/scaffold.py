"""Writing a new workspace."""

import shutil
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from evsynth.errors import UserError
from evsynth.files import require_empty
from evsynth.settings.params import merged, write_params
from evsynth.settings.recipes import RECIPES
from evsynth.sources import find_source
from evsynth.sources.download import fetch
from evsynth.sources.simulator import GESTURE_FILE
from evsynth.sources.source import Survey
from evsynth.sources.tree import opened
from evsynth.stages.configuration import check, data_paths, resolve, working_sensor
from evsynth.stages.forecast import forecast
from evsynth.text.prompt_file import write_starter_prompts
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


def create_workspace(folder: Path, recipe: str, values: dict[str, Any], *, force: bool) -> list[str]:
    """Write a workspace with `values` over a recipe over the settings that suit its data, and return what
    those showed.

    With `force`, the workspace's own files are replaced. Others, and DVC's and git's settings, stay.
    """
    if recipe not in RECIPES:
        raise UserError(f"--recipe {recipe!r} is no recipe. Choose from {', '.join(RECIPES)}.")
    workspace = Workspace(folder.resolve())
    require_empty(folder, force=force)
    given = resolve({"source": values.get("source", {})}, "--set").source
    source = find_source(given.name)
    if source.downloads and not given.data:
        cache = fetch(source.downloads, user_cache_path("evsynth") / source.name)
        values = merged(values, {"source": {"data": str(cache)}})
        given = given.model_copy(update={"data": str(cache)})
    survey = Survey({}, [])
    if source.survey:
        with opened(data_paths(workspace, given)[0], user_cache_path("evsynth")) as folders:
            survey = source.survey(folders, given)
    found = resolve(merged(survey.settings, {"source": values.get("source", {})}), "--set").source
    preset = RECIPES[recipe](working_sensor(found), found.clip_us)
    settings = resolve(merged(survey.settings, preset, source.recipes.get(recipe, {}), values), "--set")
    own = [GESTURE_FILE] if settings.source.data == GESTURE_FILE and not source.real else []
    # The gesture file is not in the workspace yet.
    originals = {"source": {"data": str(TEMPLATE / GESTURE_FILE)}} if own else {}
    check(workspace, resolve(merged(settings.model_dump(), originals), "--set"))

    for name in [*FILES, *own, f"prompts/{source.name}.yaml"]:
        original, target = TEMPLATE / name, workspace.root / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if name not in FILES and not original.exists():
            write_starter_prompts(target, settings.source.classes)
        elif not (target.exists() and (name.startswith(".dvc/") or target.samefile(original))):
            shutil.copyfile(original, target)
    if not (workspace.root / ".gitignore").exists():
        (workspace.root / ".gitignore").write_text(IGNORED)
    write_params(workspace.params, settings)
    follow_git(workspace)
    return [*survey.findings, *forecast(settings, working_sensor(settings.source))]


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
