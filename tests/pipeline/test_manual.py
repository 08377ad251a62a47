"""The manual's commands, as they are printed."""

import json
import re
import shlex
import sys

import pytest
import typer.main

import evsynth
from evsynth.cli import app
from evsynth.files import sha256
from evsynth.sections import merged
from evsynth.workspace.configuration import resolve
from evsynth.workspace.init import TEMPLATE
from evsynth.workspace.params import parse_assignment

PAGES = [TEMPLATE / "README.md", *sorted((TEMPLATE / "docs").glob("*.md"))]
GIT = {f"GIT_{role}_{key}": "tests" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}


def hashes(folder):
    return {path.relative_to(folder): sha256(path) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_parses_and_every_link_leads_somewhere(page, blocks):
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(page)).replace("\\\n", "").splitlines():
        if (words := shlex.split(line.split(" &")[0], comments=True))[:1] == ["evsynth"]:
            options = commands[words[1]].make_context(words[1], words[2:]).params
            resolve(merged(*map(parse_assignment, options.get("assignments") or [])), line)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.slow
def test_versions(run, blocks, workspace, built):
    first, second, back, clone = blocks(TEMPLATE / "docs/workspace.md", heading="Versions")

    def shell(block):
        return run("bash", "-ec", block, cwd=workspace, env=GIT)

    shell(first)
    assert "no_scm" not in (workspace / ".dvc/config.local").read_text()
    tracked = run("git", "ls-files", cwd=workspace).split()
    assert {"dvc.lock", "params.yaml", "data/metrics.json", "data/curves/diffusion.csv"} <= set(tracked)
    assert not [name for name in tracked if name.endswith((".parquet", ".safetensors"))]

    assert re.search(r"dataset\.clips +40 +300 +260", shell(second))
    assert "# Nothing here makes a stage stale." in (workspace / "params.yaml").read_text()
    grown = hashes(workspace / "data/dataset")
    shell(back)
    assert hashes(workspace / "data/dataset") == hashes(built / "data/dataset") != grown
    shell(clone)
    other = workspace.parent / "second"
    assert hashes(other / "data/dataset") == hashes(built / "data/dataset")
    assert json.loads((other / "data/metrics.json").read_text())["dataset"]["clips"] == 40
    assert run("dvc", "repro", cwd=other).count("> evsynth stage") == 1


def test_loading_a_dataset_for_torch(run, blocks, built):
    [code] = [block for block in blocks(TEMPLATE / "docs/datasets.md", "python") if "DataLoader" in block]
    assert "16, 2, 20, 28" in run(sys.executable, "-c", code + "print(frames.shape)", cwd=built)


def test_simulating_and_cleaning_from_python(blocks):
    cleaning, simulating = blocks(TEMPLATE / "docs/cleaning.md", "python")
    names = {"evsynth": evsynth}
    exec(simulating + cleaning, names)
    assert (names["signal"] != names["noise"]).mean() > 0.95 and len(names["clean"]) == names["signal"].sum()
