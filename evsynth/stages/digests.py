"""Digests of code and data, which tell whether earlier work still holds."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from evsynth.files import new_file, sha256, visible_files
from evsynth.settings.schema import Settings
from evsynth.stages.graph import parameters, read_stages
from evsynth.workspace import Workspace

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"^\s*from evsynth\.([\w.]+) import ([\w, ]*)", re.MULTILINE)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def code_files(module: Path) -> set[Path]:
    """A module, all of evsynth that it imports directly or not, and the data files beside those."""
    reached, pending = {module}, [module]
    while pending:
        new = _imported(pending.pop()) - reached
        reached |= new
        pending += new
    beside = (_data_files(folder) for folder in {path.parent for path in reached} - {PACKAGE})
    return reached.union(*beside)


def code_digest(module: Path) -> str:
    return digest({path.relative_to(PACKAGE).as_posix(): sha256(path) for path in code_files(module)})


def data_digest(workspace: Workspace, paths: Iterable[Path]) -> str:
    """The content of files and folders, wherever they lie. A file is read again only when it has changed."""
    memo_file = workspace.scratch / "hashes.json"
    memo = json.loads(memo_file.read_bytes()) if memo_file.exists() else {}
    hashes, changed = [], False
    for path in paths:
        for file in _visible_files(path):
            status = file.stat()
            stamp = [status.st_ino, status.st_size, status.st_mtime_ns]
            if memo.get(str(file), [None])[0] != stamp:
                memo[str(file)], changed = [stamp, sha256(file)], True
            hashes.append((file.relative_to(path).as_posix(), memo[str(file)][1]))
    if changed:
        with new_file(memo_file, force=True) as partial:
            partial.write_text(json.dumps(memo))
    return digest(hashes)


def resumable(workspace: Workspace, settings: Settings, stage: str, but: Iterable[str] = ()) -> Path:
    """A folder for a stage's unfinished work, named by its dependencies and parameters in `dvc.yaml`, `but`
    those that the work does not depend on."""
    definition = read_stages(workspace)[stage]
    params = {key: value for key, value in parameters(definition, settings).items() if key not in but}
    deps = data_digest(workspace, (workspace.root / path for path in definition["deps"] if path not in but))
    return only_folder(workspace.scratch / stage, [params, deps])


def only_folder(parent: Path, inputs: object) -> Path:
    """The folder in `parent` that `inputs` name. Those from other inputs are stale, and are removed."""
    folder = parent / digest(inputs)[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(stale)
    return folder


@cache
def _imported(module: Path) -> set[Path]:
    code = module.read_text("utf-8")
    # A module that imports by name, as the readers' does, may load any of its neighbours.
    found = set(module.parent.glob("*.py")) if re.search(r"import_module\(f", code) else set()
    for package, names in IMPORT.findall(code):
        base = PACKAGE.joinpath(*package.split("."))
        submodules = (base / f"{name}.py" for name in names.replace(",", " ").split())
        found |= {
            path for path in (base.with_suffix(".py"), base / "__init__.py", *submodules) if path.is_file()
        }
    return found


def _data_files(package: Path) -> set[Path]:
    plain = (
        path
        for path in package.iterdir()
        if path.name != "__pycache__" and not (path / "__init__.py").exists()
    )
    return {file for path in plain for file in _visible_files(path) if file.suffix != ".py"}


def _visible_files(path: Path) -> list[Path]:
    return list(visible_files([path])) if path.is_dir() else [path]
