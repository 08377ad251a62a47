"""A stage reruns when its revision changes, and a change to its code must say whether that is so."""

import shutil
import sys

import pytest

from evsynth.stages.scaffold import TEMPLATE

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


def test_a_comment_changes_nothing(run, repro, workspace, edited):
    env = edited({"errors.py": '\n# A comment.\n"""A docstring."""\n'})
    assert run(*REVISE, env=env) == "" and repro(workspace, env=env) == ["fingerprint"]


@pytest.mark.parametrize(
    ("name", "text", "reached", "apart"),
    [
        ("training/loop.py", "WARM_UP = 0.1\n", "train-autoencoder", "curate ingest"),
        ("models/codec.py", "MORE = 1\n", "train-autoencoder", "ingest"),
        ("text/vocabulary.toml", "more = 1\n", "train-diffusion", "train-autoencoder"),
        ("formats/recordings/nmnist.py", "MORE = 1\n", "reading ingest", TRAINING),
        ("sources/n_mnist.py", "MORE = 1\n", "ingest", TRAINING),
        ("cleaning/cut.py", "MORE = 1\n", "synthesize", TRAINING),
        ("quality/gate.py", "MORE = 1\n", "synthesize", TRAINING),
        ("events/firing.py", "MORE = 1\n", "synthesize", ""),
        ("synthesis/sampler.py", "MORE = 1\n", "synthesize", TRAINING),
        ("report/page.py", "MORE = 1\n", "publish", f"ingest synthesize {TRAINING}"),
    ],
)
def test_a_change_that_says_nothing_is_noticed(run, edited, name, text, reached, apart):
    listed = set(run(*REVISE, env=edited({name: text}), fails=True).splitlines()[0].split())
    assert set(reached.split()) <= listed and listed.isdisjoint(apart.split())


def test_a_new_revision_reruns_its_stage_alone(run, repro, workspace, edited):
    env = edited({"report/templates/page.css": "p { color: red }\n"})
    run(*REVISE, "--changed", "publish", "--same", "evaluate", env=env)
    assert repro(workspace, env=env) == ["fingerprint", "publish"]
