"""Say what a change to the code does to each stage's outputs.

    python tools/revise.py                            lists the stages whose code has changed
    python tools/revise.py --same curate publish      they compute what they did, so no workspace reruns them
    python tools/revise.py --changed synthesize       it computes something else, so every workspace reruns it

Comments, docstrings and layout count for nothing. The tests fail until every listed stage is settled.
"""

import argparse
import ast
import json
import re
import sys
from functools import cache
from pathlib import Path

from evsynth.files import PACKAGE, sha256, visible_files
from evsynth.workspace.fingerprints import READING, REVISIONS
from evsynth.workspace.graph import stage_file
from evsynth.workspace.scratch import digest


def code_digest(name: str) -> str:
    parts = {path: _code(path) if path.suffix == ".py" else sha256(path) for path in inputs(name)}
    return digest({path.relative_to(PACKAGE).as_posix(): part for path, part in parts.items()})


def inputs(name: str) -> set[Path]:
    """A stage's module, all of evsynth that it reaches by imports, and the data files that those may read."""
    module = PACKAGE / "sources/folder.py" if name == READING else stage_file(name)
    reached, pending = {module}, [module]
    while pending:
        new = _imported(pending.pop()) - reached
        reached |= new
        pending += new
    with_data = {
        path.parent for path in reached if re.search("__file__|PackageLoader", path.read_text("utf-8"))
    }
    return reached | {file for folder in with_data - {PACKAGE} for file in _data_files(folder)} - {REVISIONS}


@cache
def _code(module: Path) -> str:
    return digest(_plain(ast.parse(module.read_bytes())))


def _plain(node: object) -> object:
    """A syntax tree without its docstrings, nor the empty fields that each version of Python adds."""
    if isinstance(node, list):
        return [
            _plain(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))
        ]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: _plain(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
    return [type(node).__name__, fields]


@cache
def _imported(module: Path) -> set[Path]:
    code = module.read_text("utf-8")
    # A module that imports by name, as the readers' does, may load any of its neighbours.
    found = set(module.parent.glob("*.py")) if re.search(r"import_module\(f", code) else set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("evsynth."):
            base = PACKAGE.parent.joinpath(*str(node.module).split("."))
            submodules = (base / f"{alias.name}.py" for alias in node.names)
            found |= set(filter(Path.is_file, [base.with_suffix(".py"), base / "__init__.py", *submodules]))
    return found


def _data_files(package: Path) -> set[Path]:
    plain = [p for p in package.iterdir() if p.name != "__pycache__" and not (p / "__init__.py").exists()]
    files = [*filter(Path.is_file, plain), *visible_files(filter(Path.is_dir, plain))]
    return {file for file in files if file.suffix != ".py" and not file.name.startswith(".")}


def main() -> None:
    stages = json.loads(REVISIONS.read_bytes())
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for option in ("--same", "--changed"):
        parser.add_argument(option, nargs="+", default=[], choices=stages, metavar="STAGE")
    given = parser.parse_args()
    for name in given.same + given.changed:
        stages[name]["code"] = code_digest(name)
    for name in given.changed:
        stages[name]["revision"] = digest(stages[name])
    if given.same or given.changed:
        REVISIONS.write_text(json.dumps(stages, indent=2) + "\n")
    if unsettled := [name for name in stages if stages[name]["code"] != code_digest(name)]:
        sys.exit(f"The code has changed of: {' '.join(unsettled)}\n\n{__doc__}")


if __name__ == "__main__":
    main()
