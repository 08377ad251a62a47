"""A stage reruns when its revision changes, and a change to its code must say whether that is so."""

import shutil
import sys

import pytest

from evsynth.files import PACKAGE
from evsynth.workspace.init import TEMPLATE
from tools.revise import inputs

REVISE = (sys.executable, TEMPLATE / "tools/revise.py")
TRAINING = "train-autoencoder train-diffusion train-classifier"


@pytest.fixture
def edited(tmp_path):
    """Add text to files in a copy of the package, and return the environment that runs that copy."""

    def edited(additions):
        package = shutil.copytree(TEMPLATE / "evsynth", tmp_path / "edited/evsynth")
        for name, text in additions.items():
            (package / name).write_text((package / name).read_text() + text)
        return {"PYTHONPATH": str(package.parent)}

    return edited


def test_every_change_to_a_stages_code_has_been_settled(run):
    assert run(*REVISE) == ""


def test_a_comment_changes_nothing(run, repro_apart, workspace, edited):
    env = edited({"errors.py": '\n# A comment.\n"""A docstring."""\n'})
    assert run(*REVISE, env=env) == "" and repro_apart(workspace, env=env) == ["fingerprint"]


@pytest.mark.parametrize(
    ("name", "reached", "apart"),
    [
        ("training/loop.py", "train-autoencoder", "curate ingest"),
        ("latent/codec.py", "train-autoencoder", "ingest"),
        ("text/vocabulary.toml", "train-diffusion", "train-autoencoder"),
        ("formats/recordings/nmnist.py", "reading ingest", "train-autoencoder train-classifier"),
        ("sources/n_mnist.py", "ingest", "train-autoencoder train-classifier"),
        ("cleaning/weights.safetensors", "synthesize", "train-autoencoder train-classifier"),
        ("quality/gate.py", "synthesize", TRAINING),
        ("latent/firing.py", "synthesize", ""),
        ("latent/generator.py", "synthesize", TRAINING),
        ("report/templates/page.css", "publish", f"ingest synthesize {TRAINING}"),
    ],
)
def test_which_files_count_for_a_stage(name, reached, apart):
    assert all(PACKAGE / name in inputs(stage) for stage in reached.split())
    assert not any(PACKAGE / name in inputs(stage) for stage in apart.split())


@pytest.mark.parametrize("name", ["report/page.py", "report/templates/card.md"])
def test_a_change_that_says_nothing_is_noticed(run, edited, name):
    listed = run(*REVISE, env=edited({name: "MORE = 1\n"}), fails=True).splitlines()[0].split()
    assert "publish" in listed and "synthesize" not in listed


def test_a_new_revision_reruns_its_stage_alone(run, repro_apart, workspace, edited):
    env = edited({"report/templates/page.css": "p { color: red }\n"})
    run(*REVISE, "--changed", "publish", "--same", "evaluate", env=env)
    assert repro_apart(workspace, env=env) == ["fingerprint", "publish"]
