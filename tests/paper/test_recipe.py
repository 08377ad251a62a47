"""The paper's recipe through the stages, and the benchmark that repeats its experiment."""

import sys
from importlib import import_module

import pytest
from PIL import Image
from ruamel.yaml import YAML

import evsynth
from evsynth.formats.dataset import Dataset
from evsynth.formats.verify import faults
from evsynth.latent.config import read_config
from evsynth.workspace import Workspace
from evsynth.workspace.checks import check
from evsynth.workspace.configuration import load_settings
from evsynth.workspace.init import TEMPLATE, create_workspace
from evsynth.workspace.params import edit_params, read_params

TINY = [
    "source.size=32x32",
    "source.clip_seconds=3.0",
    "dataset.seconds=0.3",
    "sampling.steps=1",
    "diffusion.reader_steps=80",
    "diffusion.reader_examples=0",
    "diffusion.latents=0",
    *(f"{stage}.steps=8" for stage in ("autoencoder", "diffusion", "classifier", "evaluate")),
]


@pytest.mark.slow
def test_the_papers_experiment_on_the_sample_and_then_a_dataset(samples, tmp_path, monkeypatch, capsys):
    monkeypatch.syspath_prepend(TEMPLATE / "benchmarks")
    builds = import_module("builds")
    monkeypatch.setattr(builds, "in_processes", map)
    monkeypatch.setattr(builds.torch, "set_num_threads", lambda _: None)
    options = ["--source=dvs-gesture", "--paper=diffusion.network.widths=[8]", *(f"--set={s}" for s in TINY)]
    monkeypatch.setattr(sys, "argv", ["paper.py", str(tmp_path), *options])
    benchmark = import_module("paper")

    def briefly(workspace):
        """Each prompt costs the U-Net's recipe a tenth of a second."""
        path = workspace.prompt_file("dvs-gesture")
        YAML().dump({name: own[:4] for name, own in YAML(typ="safe").load(path).items()}, path)
        builds.curate(workspace)

    monkeypatch.setattr(benchmark, "curate", briefly)
    monkeypatch.setattr(benchmark, "PROMPTS", 3)
    benchmark.main()
    printed, out = capsys.readouterr().out, tmp_path / "dvs-gesture"
    assert "the paper's got 93.8%" in printed
    assert "| Recognised, % | claps | waves | arm circles |" in printed
    assert read_config(out / "judge/data/models/classifier").parts.classifier.name == "encoder"
    assert all(int(row.group[4:]) <= 23 for row in Dataset(out / "judge/data/real").split("train"))
    for name in ("default-0", "paper-0"):
        ungated = Dataset(out / name / "ungated")
        assert len({row.prompt for row in ungated.rows}) == len(ungated) == 3 * len(ungated.classes)
    assert all(Image.open(out / f"figure-{n}.png").width > 400 for n in (5, 6, 7))

    workspace = Workspace(out / "paper-0")
    lenient = {
        "gate.check_class": False,
        "gate.min_rate": 0.0,
        "gate.max_rate": 1000.0,
        "gate.duplicate_margin": 0.0,
    }
    edit_params(workspace.params, lenient | {"dataset.clips_per_class": 2, "evaluate.clips_per_class": 1})
    builds.run(workspace, "train-classifier", "synthesize", "evaluate", "publish")
    assert not list(faults(Dataset(workspace.dataset)))
    assert len(Dataset(workspace.dataset)) == 2 * len(ungated.classes)
    first, again = (
        evsynth.generate(ungated.rows[0].prompt, seconds=4, seed=0, workspace=workspace.root) for _ in "12"
    )
    assert first == again and first[0].duration_us == 4_000_000 and first[0].t[-1] > 3_000_000


@pytest.fixture
def published(tmp_path):
    create_workspace(tmp_path, "paper", {}, force=True)
    return Workspace(tmp_path)


def test_the_recipe_takes_nothing_from_the_default_networks(published):
    settings = load_settings(published)
    assert settings.model_dump(exclude={"source"}) == {
        k: v for k, v in read_params(published.params).items() if k != "source"
    }
    assert [training.network.name for training in settings.trainings().values()] == [
        "sparse",
        "unet",
        "encoder",
    ]
    assert {training.start for training in settings.trainings().values()} == {"scratch"}
    assert (settings.sampling.guidance, settings.autoencoder.network.span_us) == (7.5, 4_000_000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"autoencoder.network.bin": 2}, "autoencoder.network.bin is no setting. Did you mean bins?"),
        ({"autoencoder.network.events": [1, 2]}, "autoencoder.network needs as many events as widths"),
        ({"diffusion.network.widths": [8, 12]}, "diffusion.network.widths.1 should be a multiple of 8"),
        ({"diffusion.network": 3}, "diffusion.network should be a section"),
        ({"diffusion.network": {"name": "transformer"}}, "work only with each other"),
        ({"autoencoder.start": "shipped"}, "work only with each other"),
    ],
)
def test_a_mistake_in_its_settings_is_named(published, changes, message):
    edit_params(published.params, changes)
    with pytest.raises(evsynth.UserError, match=message):
        check(published, load_settings(published))
