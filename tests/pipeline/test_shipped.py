"""The shipped model, and the default workspace that trains nothing."""

import json
import re
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import evsynth
from benchmarks.geometry import geometry
from benchmarks.paper_f1 import paper_reconstruction
from evsynth.latent.config import SHIPPED
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.latent.prompter import Prompter
from evsynth.latent.recipes import NEW_GESTURE_STEPS
from evsynth.sources.dvs_gesture import CLASSES, DVS_GESTURE, SENSOR
from evsynth.sources.settings import SourceSettings
from evsynth.sources.unpacking import opened
from evsynth.synthesis.direct import direct_clips
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings, motions, resolve
from evsynth.workspace.init import TEMPLATE
from evsynth.workspace.params import edit_params, read_params

MODEL = Model(SHIPPED)
SMALL = [
    "source.classes=[air guitar, left hand wave]",
    "source.clips_per_class=3",
    "source.clip_seconds=1",
    "dataset.clips_per_class=3",
    "dataset.seconds=2",
    "evaluate.steps=3",
    "evaluate.clips_per_class=2",
    "gate.min_rate=0.05",
    "gate.max_rate=20",
]


@pytest.fixture(scope="module")
def prompter():
    return Prompter(MODEL)


@pytest.fixture(scope="module")
def clips(prompter):
    def clips(prompt, n, seconds=3.6):
        generator = LatentGenerator(MODEL, resolve({}, "").sampling, round(seconds * 1e6))
        return [clip for clip, _ in direct_clips(generator, prompter.read([prompt]), n, 0)]

    return clips


@pytest.fixture(scope="module")
def default(run, blocks, tmp_path_factory):
    """The tutorial's build, made small."""
    init, cd, build = blocks(TEMPLATE / "docs/tutorial.md", heading="Build")[0].split("\n", 2)
    folder = tmp_path_factory.mktemp("default") / cd.split()[1]
    run(*init.split(), *(f"--set={setting}" for setting in SMALL), cwd=folder.parent)
    (folder / "prompts/simulator.yaml").write_text(
        "air guitar: [a lad mimes a guitar solo, a dog runs on a beach, someone claps, air guitar twice]\n"
        "left hand wave: [waving goodbye with the left hand]\n"
    )
    return folder, run("bash", "-ec", build, cwd=folder)


def test_the_weights_are_small_simulated_and_of_todays_gestures():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 20e6
    assert MODEL.config.provenance["source"]["real"] is False
    settings = resolve({"source": {"classes": MODEL.classes}}, "")
    assert MODEL.config.provenance["motions"] == motions(Workspace(TEMPLATE), settings)


def test_the_command_needs_no_workspace(run, tmp_path):
    prompt = "someone slowly circles their left arm clockwise in a kitchen"
    output = run("evsynth", "generate", prompt, "-o", "out", "-n", 2, "--seconds", 0.5, cwd=tmp_path)
    assert "shipped weights" in output and "left arm clockwise, speed slow" in output
    manifest = pd.read_parquet(tmp_path / "out/manifest.parquet")
    assert manifest[["label", "duration_us", "width"]].values.tolist() == [[5, 500_000, 128]] * 2
    assert "simulated clips only" in (tmp_path / "out/README.md").read_text()
    assert set(manifest.caption) == {"a person circles their left arm clockwise, as they see it, slowly"}
    assert set(manifest.speed) == {"slow"} and manifest[["size", "place", "distance"]].isna().all(axis=None)
    assert "Not shown: 'in a kitchen'" in output


@pytest.mark.parametrize("name", CLASSES)
def test_each_gesture_is_recognised_and_has_its_geometry(clips, name):
    for clip in clips(name, 2):
        shape = geometry(clip)
        assert MODEL.classifier.recognise(clip) == name
        assert not name.startswith(("left", "right")) or (shape.x < 0) == name.startswith("right")
        assert "clockwise" not in name or (shape.turn > 0) == ("counter" in name)


@pytest.mark.parametrize(
    ("prompt", "low", "high", "measure", "factor"),
    [
        ("a man {} waves his right hand", "slowly", "quickly", "tempo", 1.5),
        ("{} clockwise circles with the left arm", "small", "big", "extent", 1.3),
    ],
)
def test_traits_are_obeyed(clips, prompt, low, high, measure, factor):
    """The strongest frequency is often a multiple of the tempo, so a low quantile is the surer one."""
    a, b = (
        np.quantile([getattr(geometry(c), measure) for c in clips(prompt.format(w), 14)], 0.25)
        for w in (low, high)
    )
    assert b > factor * a


def test_an_arm_and_a_place_are_told_apart(prompter):
    [request] = prompter.read(["a woman on the right of the frame waves her left hand"])
    assert (request.class_name, request.stated, request.refusal) == (
        "left hand wave",
        {"place": "right"},
        None,
    )


def test_what_is_no_gesture_is_refused(prompter):
    prompts = [
        "a dog runs on a beach",
        "a person kicks a ball",
        "",
        "a wheel turns clockwise",
        "a man is not clapping",
        "someone waves",
    ]
    assert [bool(request.refusal) for request in prompter.read(prompts)] == [True] * 5 + [False]


def test_a_long_clip_keeps_its_gesture(clips):
    [clip] = clips("a person plays air drums", 1, 20)
    assert {MODEL.classifier.recognise(clip.window(n * 4_000_000, 4_000_000)) for n in range(5)} == {
        "air drums"
    }


def test_real_clips_pass_through_the_codec_and_the_gate(samples, tmp_path):
    with opened(samples / "dvs-gesture-sample.tar.gz", tmp_path) as folders:
        real = list(DVS_GESTURE.clips(folders, SourceSettings(classes=list(CLASSES)), SENSOR))
    assert sum(MODEL.classifier.recognise(clip) == row.class_name for clip, row in real) >= 14
    assert paper_reconstruction(MODEL.codec, (clip for clip, _ in real), np.random.default_rng(0))["f1"] > 0.6


def test_the_default_build_trains_nothing_and_captions_no_clip_wrongly(default):
    folder, output = default
    assert Model(folder / "data/models/diffusion").hashes() == MODEL.hashes()
    manifest = pd.read_parquet(folder / "data/dataset/manifest.parquet")
    assert manifest.groupby("class_name").prompt.agg(set).to_dict() == {
        "air guitar": {"a lad mimes a guitar solo"},
        "left hand wave": {"waving goodbye with the left hand"},
    }
    assert set(manifest.caption) == {"a person plays air guitar", "a person waves their left hand"}
    assert "'someone claps' asks for 'hand clapping'" in output
    assert "simulated clips only" in (folder / "data/dataset/README.md").read_text()
    assert json.loads((folder / "data/metrics.json").read_text())["usefulness"]["test_clips"] == 2
    assert pd.read_parquet(folder / "data/real/manifest.parquet").prompt.notna().all()


def test_realism_compares_the_clips_as_the_manifests_have_them(default):
    built = default[0]
    ours, theirs = (pd.read_parquet(built / f"data/{name}/manifest.parquet") for name in ("dataset", "real"))
    a, b = ((rows.n_events / rows.duration_us).mean() for rows in (ours, theirs[theirs.split == "train"]))
    realism = json.loads((built / "data/metrics.json").read_text())["realism"]
    assert realism["events_per_clip_ratio"] == pytest.approx(a / b, abs=1e-4)


def test_the_rest_of_the_tutorial(run, blocks, default):
    (folder, output), page = default, TEMPLATE / "docs/tutorial.md"
    assert (
        "is sound: 6 clips" in output and len(re.findall(r"^Running \S+ on (cpu|cuda)$", output, re.M)) == 9
    )
    [code] = blocks(page, "python")
    assert "waving goodbye" in run(sys.executable, "-c", code, cwd=folder)
    run("bash", "-ec", "".join(blocks(page)[1:]), cwd=folder)
    assert len(list(folder.parent.glob("gestures-hdf5/clips/*.h5"))) == 6
    assert [row["class_name"] for row in evsynth.open(folder.parent / "two").rows] == [
        "air drums",
        "left hand wave",
    ]


def test_a_changed_gesture_trains_although_steps_are_zero(default, tmp_path):
    folder = shutil.copytree(default[0], tmp_path / "copy", ignore=shutil.ignore_patterns("data", "cache"))
    gestures, workspace = folder / "gestures.yaml", Workspace(folder)
    for old, new, trains in [("(air|imaginary", "(mock|imaginary", False), ("[1.4, 4]", "[1.4, 5]", True)]:
        gestures.write_text(gestures.read_text().replace(old, new))
        settings = load_settings(workspace)
        assert [bool(training.steps) for training in settings.trainings().values()] == [False, trains, trains]


def test_steps_that_run_are_written_to_the_settings(run, default, tmp_path, monkeypatch):
    folder = shutil.copytree(default[0], tmp_path / "copy")
    gestures = folder / "gestures.yaml"
    gestures.write_text(gestures.read_text().replace("[1.4, 4]", "[1.4, 5]"))
    assert "diffusion.steps is now 2000" in run("evsynth", "init", tmp_path / "new", "--data", gestures)
    assert read_params(tmp_path / "new/params.yaml")["diffusion"]["steps"] == 2000
    monkeypatch.setitem(NEW_GESTURE_STEPS, "classifier", 2)
    output = run("evsynth", "stage", "train-classifier", cwd=folder)
    assert "classifier.steps is now 2" in output
    assert read_params(folder / "params.yaml")["classifier"]["steps"] == 2


@pytest.mark.slow
def test_the_manuals_new_gesture_is_learned(run, blocks, default, tmp_path):
    folder = shutil.copytree(default[0], tmp_path / "copy")
    gesture, prompts = blocks(TEMPLATE / "docs/gestures.md", "yaml")
    with (folder / "gestures.yaml").open("a") as file:
        file.write(gesture)
    (folder / "prompts/simulator.yaml").write_text("air guitar: [air guitar]\n" + prompts.split("\n  - a")[0])
    short = {"diffusion.steps": 2, "diffusion.reader_steps": 80, "diffusion.reader_examples": 10}
    edit_params(folder / "params.yaml", {"source.classes": ["air guitar", "salute"]} | short)
    run("dvc", "repro", "train-diffusion", cwd=folder)
    model = Model(folder / "data/models/diffusion")
    assert model.classes == ["air guitar", "salute"]
    assert model.codec.head[2].weight.equal(MODEL.codec.head[2].weight)
    [request] = Prompter(model).read(["someone quickly salutes"])
    assert (request.class_name, request.stated) == ("salute", {"speed": "fast"})
    assert len(evsynth.generate("someone salutes", seconds=1, workspace=folder)[0])
