"""Writing a new workspace."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from platformdirs import user_cache_path

from evsynth.errors import UserError
from evsynth.files import PACKAGE
from evsynth.formats.outputs import set_aside
from evsynth.latent.recipes import RECIPES, recipe_for
from evsynth.latent.sizing import sized_for
from evsynth.sections import Values, merged
from evsynth.sources.catalogue import find_source
from evsynth.sources.download import fetch
from evsynth.sources.settings import SourceSettings
from evsynth.sources.source import Source, Survey
from evsynth.text.prompt_file import write_starter_prompts
from evsynth.workspace import Workspace
from evsynth.workspace.checks import check
from evsynth.workspace.configuration import as_run, data_paths, overruled, resolve, working_sensor
from evsynth.workspace.forecast import forecast
from evsynth.workspace.git import follow_git
from evsynth.workspace.params import write_params
from evsynth.workspace.paths import MODELS
from evsynth.workspace.settings import Settings

# A wheel carries the workspace's files; a checkout is itself a workspace.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parent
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


def create_workspace(folder: Path, recipe: str, values: Values, *, force: bool) -> list[str]:
    """Write a workspace, and return lines that tell of its data. With `force`, the folder need not be empty.

    Its settings are, each over the one before: the source's defaults, the sizes that suit the data, the
    recipe and `values`.
    """
    if recipe not in RECIPES:
        raise UserError(f"--recipe {recipe!r} is no recipe. Choose from {', '.join(RECIPES)}.")
    workspace = Workspace(folder.resolve())
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a folder for the workspace.")
    if not force and folder.exists() and any(path.name != "lost+found" for path in folder.iterdir()):
        raise UserError(f"{folder} is not empty. Choose another folder, or pass --force to write there.")
    # Which keys a network has depends on the recipe. All other mistakes are named before any data are read.
    given = resolve({key: _without_network(own) for key, own in values.items()}, "--set").source
    source = find_source(given.name)
    if source.downloads and not given.data:
        given = given.model_copy(
            update={"data": str(fetch(source.downloads, user_cache_path("evsynth") / source.name))}
        )
        values = merged(values, {"source": {"data": given.data}})
    survey = _survey(workspace, source, given)
    suited = sized_for(survey.extent) | {"source": survey.settings} if survey else {}
    found = resolve(merged(suited, {"source": values.get("source", {})}), "--set").source
    sensor = working_sensor(found)
    settings = resolve(merged(suited, recipe_for(recipe, source, sensor, found.clip_us), values), "--set")

    own_data = [found.data] if found.data and found.data == source.defaults.get("data") else []
    # That file is not in the workspace yet.
    originals = [{"source": {"data": str(TEMPLATE / name)}} for name in own_data]
    running = as_run(workspace, resolve(merged(settings.model_dump(), *originals), "--set"))
    check(workspace, running)
    notes = [told for name in MODELS for _, told in overruled(settings, running, name).values()]
    settings = settings.model_copy(update=running.trainings())
    _write(workspace, settings, [*FILES, *own_data])
    if not survey:
        return [*notes, *forecast(settings, sensor)]
    return [*survey.findings, *notes, *forecast(settings, sensor, survey.fewest_clips)]


def _without_network(section: object) -> object:
    return (
        {key: section[key] for key in section if key != "network"} if isinstance(section, dict) else section
    )


def _survey(workspace: Workspace, source: Source, settings: SourceSettings) -> Survey | None:
    if not source.survey:
        return None
    with source.open(data_paths(workspace, settings)[0], user_cache_path("evsynth")) as folders:
        return source.survey(folders, settings)


def _write(workspace: Workspace, settings: Settings, files: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        new = Workspace(Path(scratch))
        for name in [*files, f"prompts/{settings.source.name}.yaml"]:
            (new.root / name).parent.mkdir(parents=True, exist_ok=True)
            if (TEMPLATE / name).exists():
                shutil.copyfile(TEMPLATE / name, new.root / name)
            else:
                write_starter_prompts(new.root / name, settings.source.classes)
        (new.root / ".gitignore").write_text(IGNORED)
        write_params(new.params, settings)
        _install(new.root, workspace)
    follow_git(workspace)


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
    return list(
        filter(Path.exists, [*workspace.built_files, workspace.fingerprints, *workspace.built_folders])
    )
