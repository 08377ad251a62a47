"""Work that is remembered in `.evsynth/`, under digests of its inputs, which tell whether it still holds."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evsynth.files import Hashes, new_file, visible_files
from evsynth.workspace import Workspace
from evsynth.workspace.graph import parameters, read_stages
from evsynth.workspace.settings import Settings


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


@contextmanager
def hashing(workspace: Workspace) -> Iterator[Hashes]:
    """Yield a SHA-256 that remembers the workspace's files from run to run."""
    memo = workspace.scratch / "hashes.json"
    before = json.loads(memo.read_bytes()) if memo.exists() else {}
    yield (hashes := Hashes(before))
    if hashes != before:
        with new_file(memo) as partial:
            partial.write_text(json.dumps(hashes))


def data_digest(workspace: Workspace, paths: Iterable[Path]) -> str:
    """The content of files and folders, wherever they lie."""
    files = ((path, file) for path in paths for file in (visible_files([path]) if path.is_dir() else [path]))
    with hashing(workspace) as hashed:
        return digest([(file.relative_to(path).as_posix(), hashed(file)) for path, file in files])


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


def remembered(folder: Path, inputs: object, measure: Callable[[Path], dict[str, Any]]) -> dict[str, Any]:
    """What `measure` gives, unless it has given it for these inputs. It gets a folder for its checkpoints."""
    result = only_folder(folder, inputs) / "result.json"
    if not result.exists():
        values = measure(result.parent)
        with new_file(result) as partial:
            partial.write_text(json.dumps(values))
    return json.loads(result.read_bytes())
