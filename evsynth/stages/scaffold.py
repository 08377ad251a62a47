"""Writing a new workspace."""

import filecmp
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from evsynth.errors import UserError
from evsynth.formats.outputs import set_aside
from evsynth.settings.params import merged, write_params
from evsynth.settings.recipes import RECIPES
from evsynth.sources import find_source
from evsynth.sources.download import fetch
from evsynth.sources.simulator import GESTURE_FILE
from evsynth.sources.source import Survey
from evsynth.sources.tree import opened
from evsynth.stages.configuration import check, data_paths, resolve, steps_raised, taught, working_sensor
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
KEPT = (".dvc/", ".gitignore")
"""DVC's and git's own settings, which stay as they are."""
IGNORED = "/.evsynth/\n/dvc_plots/\n__pycache__/\n"


def create_workspace(folder: Path, recipe: str, values: dict[str, Any], *, force: bool) -> list[str]:
    """Write a workspace with `values` over a recipe over the settings that suit its data, and return what
    those showed.

    With `force`, the folder need not be empty.
    """
    if recipe not in RECIPES:
        raise UserError(f"--recipe {recipe!r} is no recipe. Choose from {', '.join(RECIPES)}.")
    workspace = Workspace(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder for the workspace.")
    if not force and folder.exists() and any(path.name != "lost+found" for path in folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose another folder, or pass --force to write there.")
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
    checked = resolve(merged(settings.model_dump(), originals), "--set")
    check(workspace, checked)
    steps = {name: training.steps for name, training in taught(workspace, checked).starts().items()}
    notes = [steps_raised(name, n) for name, n in steps.items() if n != settings.starts()[name].steps]
    settings = resolve(
        merged(settings.model_dump(), {name: {"steps": n} for name, n in steps.items()}), "--set"
    )

    with tempfile.TemporaryDirectory() as scratch:
        new = Workspace(Path(scratch))
        for name in [*FILES, *own, f"prompts/{source.name}.yaml"]:
            (new.root / name).parent.mkdir(parents=True, exist_ok=True)
            if (TEMPLATE / name).exists():
                shutil.copyfile(TEMPLATE / name, new.root / name)
            else:
                write_starter_prompts(new.root / name, settings.source.classes)
        (new.root / ".gitignore").write_text(IGNORED)
        write_params(new.params, settings)
        _install(new.root, workspace)
    follow_git(workspace)
    return [
        *survey.findings,
        *notes,
        *forecast(settings, working_sensor(settings.source), survey.fewest_clips),
    ]


def _install(new: Path, workspace: Workspace) -> None:
    """In a workspace, a file that differs is kept under another name. Elsewhere it is the user's."""
    places = {
        file: workspace.root / file.relative_to(new) for file in sorted(new.rglob("*")) if file.is_file()
    }
    wanted = {
        file: place
        for file, place in places.items()
        if not place.exists()
        or not (file.relative_to(new).as_posix().startswith(KEPT) or filecmp.cmp(file, place, shallow=False))
    }
    taken = [place for place in wanted.values() if os.path.lexists(place)]
    if Workspace.find(workspace.root) != workspace and (theirs := taken + _filled(workspace)):
        raise UserError(f"{theirs[0]} is yours, and a workspace would replace it. Choose another folder.")
    for place in taken:
        set_aside(place)
    for file, place in wanted.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, place)


def _filled(workspace: Workspace) -> list[Path]:
    """What DVC would delete at the first build."""
    files = [
        workspace.curated,
        workspace.metrics,
        workspace.quality,
        workspace.comparison,
        workspace.model_table,
    ]
    return list(filter(Path.exists, [*files, workspace.fingerprints, *workspace.built_folders]))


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
