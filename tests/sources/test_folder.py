import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from evsynth.errors import UserError
from evsynth.events.clip import Clip, Sensor
from evsynth.events.hot_pixels import SURELY_HOT, heat
from evsynth.events.scaling import scale
from evsynth.formats.dataset import Dataset
from evsynth.formats.recordings import read
from evsynth.lineage import sources
from evsynth.names import class_key
from evsynth.sources.cutting import active_stretches
from evsynth.sources.splits import validation_groups
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings
from evsynth.workspace.gate_check import GateCheck
from evsynth.workspace.graph import read_stages
from evsynth.workspace.init import create_workspace
from evsynth.workspace.runner import run_stage


def scene(seconds=1.0, action=((0, 1),), sensor=(64, 48), noise_hz=0.5, hot=False, seed=0):
    """A blob that circles during each stretch of `action`, over uniform noise."""
    rng, (width, height) = np.random.default_rng(seed), sensor
    parts = [rng.random((3, int(noise_hz * width * height * seconds) + 1)) * [[seconds], [width], [height]]]
    for start, end in action:
        t = rng.uniform(start, end, int((end - start) * width * height * 2))
        x, y = (
            side * (0.5 + 0.25 * turn(6 * t) + rng.normal(0, 0.03, len(t)))
            for side, turn in [(width, np.cos), (height, np.sin)]
        )
        parts.append([t, x, y])
    if hot:
        t = np.arange(0, seconds, 0.0005)
        parts.append([t, np.full(len(t), 5), np.full(len(t), 7)])
    t, x, y = np.concatenate(parts, axis=1)
    return Clip.from_arrays(
        (t * 1e6).astype(int), x.astype(int), y.astype(int), rng.integers(2, size=len(t)), sensor
    )


def save(path, clip=None, clock_us=0):
    clip = scene() if clip is None else clip
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, t=clip.t + clock_us, x=clip.x, y=clip.y, p=clip.p, **clip.sensor._asdict())


def column(dataset, *names):
    return sorted(tuple(row.cell(name) for name in names) for row in dataset.rows)


def test_a_plain_folder_with_stray_files(ingested, tmp_path):
    for name in ["g10/a.npz", "g2/a.npz", "g2/b.npz"]:
        save(tmp_path / "data" / name)
    for name in [".DS_Store", "g2/._a.npz", "g2/README.txt", "g2/preview.mp4", "people.csv"]:
        (tmp_path / "data" / name).write_text("stray")
    real, settings = ingested("folder", tmp_path / "data")
    assert column(real, "label", "class_name") == [(0, "g2"), (0, "g2"), (1, "g10")]
    assert (settings.dataset.seconds, settings.source.size) == (1.0, "64x48")
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "data")
    assert ingested("folder", archive)[0].hashes == real.hashes


def test_idle_ends_and_hot_pixels_do_not_inherit_the_label(ingested, tmp_path, capsys):
    save(tmp_path / "data/wave/long.npz", scene(30, [(6, 24)], noise_hz=2, hot=True), clock_us=49_000_000)
    save(tmp_path / "data/wave/nobody.npz", scene(10, [], noise_hz=2, hot=True))
    real, settings = ingested("folder", tmp_path / "data")
    clips = [real.clip(row) for row in real.rows]
    assert (len(clips), settings.dataset.seconds) == (6, 3.0)
    assert all(active_stretches(clip) == [(0, clip.duration_us)] for clip in clips)
    assert not any(((clip.x == 5) & (clip.y == 7)).any() for clip in clips)
    told = capsys.readouterr().err
    assert "Nothing moves in nobody.npz" in told
    assert "the time of 7 clips" in told


@pytest.mark.parametrize("sensor", [(34, 34), (128, 72)])
@pytest.mark.parametrize("noise_hz", [0.01, 1, 10])
def test_action_is_found_at_any_noise(sensor, noise_hz):
    found = active_stretches(scene(12, [(2, 4), (4.3, 6), (8, 10)], sensor, noise_hz))
    assert np.array(found) == pytest.approx(np.array([(2e6, 6e6), (8e6, 10e6)]), abs=1.5e5)
    assert not heat(scene(12, [(0, 12)], sensor, noise_hz), SURELY_HOT).any()


def test_a_large_sensor_is_prepared_as_convert_prepares_it(ingested, tmp_path):
    clip = scene(0.3, [(0, 0.3)], (1280, 720))
    save(tmp_path / "data/wave/a.npz", clip)
    real, _ = ingested("folder", tmp_path / "data")
    ours, converted = real.clip(real.rows[0]), scale(read(tmp_path / "data/wave/a.npz"), Sensor(128, 72))
    assert ours.sensor == (128, 72)
    assert np.array_equal(ours.x, converted.x) and np.array_equal(ours.t, converted.t - converted.t[0])


def test_users_splits_are_honoured_and_no_person_is_parted(ingested, tmp_path):
    clip = scene(0.2, [(0, 0.2)])
    for person in range(5):
        for name in ["Wave", "clap"]:
            for take in "ab":
                save(tmp_path / f"data/Train/{name}/p{person}/{take}.npz", clip)
    save(tmp_path / "data/test/wave/p9/a.npz", clip)
    real, _ = ingested("folder", tmp_path / "data", validation_share=0.2)
    assert real.classes == ["clap", "Wave"]
    expected = {(f"p{person}", "train") for person in range(4)} | {("p4", "validation"), ("p9", "test")}
    assert set(column(real, "group", "split")) == expected


def test_a_name_from_macos_is_the_name_that_was_typed():
    assert class_key("Salue\u0301_Droite") == class_key("salué droite")


def test_a_class_keeps_its_only_group():
    assert validation_groups([("a", "x"), ("b", "x"), ("b", "y")], 0.5) == set()


def test_labels_csv(ingested, tmp_path):
    save(tmp_path / "data/day1/a.npz", scene(3, [(0, 3)]), clock_us=1_700_000_000_000_000)
    save(tmp_path / "data/b.npz")
    table = "file,class,start,end,group\nday1/a.npz,wave,0.5,1.5,p1\nday1/a.npz,clap,2,3,p1\nb.npz,clap,,,\n"
    (tmp_path / "data/labels.csv").write_text(table)
    real, _ = ingested("folder", tmp_path / "data")
    assert column(real, "class_name", "group") == [("clap", "b.npz"), ("clap", "p1"), ("wave", "p1")]
    assert [row.duration_us for row in real.rows] == pytest.approx([1e6] * 3, rel=0.01)
    (tmp_path / "data/labels.csv").write_text(table.replace("2,3", "2,900"))
    with pytest.raises(UserError, match=r"line 3: 2 to 900 s lies outside a\.npz"):
        ingested("folder", tmp_path / "data")


def test_a_recording_that_cannot_be_read_is_an_error(ingested, tmp_path):
    for name in "abc":
        save(tmp_path / f"data/wave/{name}.npz")
    (tmp_path / "data/wave/b.npz").write_bytes((tmp_path / "data/wave/b.npz").read_bytes()[:-100])
    with pytest.raises(UserError, match=r"wave/b\.npz"):
        ingested("folder", tmp_path / "data")


def test_a_class_that_the_settings_lack_is_not_lost(ingested, tmp_path):
    save(tmp_path / "data/wave/a.npz")
    save(tmp_path / "data/clap/a.npz")
    with pytest.raises(UserError, match="new class 'clap'"):
        ingested("folder", tmp_path / "data", classes=["wave"])


def test_unlabelled_recordings_make_a_pretrain_split(ingested, samples, tmp_path):
    save(tmp_path / "data/wave/a.npz")
    options = {"pretrain": str(samples / "davis240c-sample.zip"), "pretrain_sensor": "240x180"}
    real, _ = ingested("folder", tmp_path / "data", **options)
    assert {(row.label, row.width, row.height) for row in real.split("pretrain")} == {(None, 64, 48)}
    assert len(real.split("pretrain")) == 9
    assert [source["title"] for source in sources(real.provenance)] == [
        "Private recordings",
        "Unlabelled recordings",
    ]


def test_classes_that_the_gate_cannot_tell_apart_stop_the_build_by_name(tmp_path):
    for n in range(4):
        for name, size in [("hello", 1), ("goodbye", 1), ("faint", 8)]:
            save(
                tmp_path / f"data/{name}/{n}.npz",
                scene(0.2, [(0, 0.2)], seed=n).select(slice(None, None, size)),
            )
    workspace, source = Workspace(tmp_path / "mine"), {"name": "folder", "data": str(tmp_path / "data")}
    values = {"source": source, "gate": {"check_class": True}, "classifier": {"steps": 60}}
    create_workspace(workspace.root, "smoke", values, force=False)
    for stage in ("fingerprint", "ingest", "train-classifier"):
        run_stage(workspace, stage)
    with pytest.raises(UserError, match="'goodbye' and 'hello': right on 4 of their 8") as error:
        GateCheck(workspace, load_settings(workspace)).require_separable()
    assert "faint" not in str(error.value)


def test_a_large_sensor_from_recordings_to_a_dataset_with_a_verdict(tmp_path):
    for n in range(26):
        clip = scene(0.2, [(0, 0.2)], (160, 90), seed=n)
        mirrored = replace(clip, x=159 - clip.x) if n % 2 else clip
        clip = scale(mirrored, Sensor(1280, 720)).select(slice(None, None, 2))
        save(tmp_path / "data" / ("train" if n < 6 else "test") / f"g{1 + n % 2}/{n}.npz", clip)
    workspace, source = Workspace(tmp_path / "mine"), {"name": "folder", "data": str(tmp_path / "data")}
    findings = create_workspace(
        workspace.root,
        "smoke",
        {"source": source, "evaluate": {"steps": 30}, "diffusion": {"reader_steps": 30}},
        force=False,
    )
    assert "Sensor: 1280x720; working size 128x72" in findings
    assert findings[-1] == "Time: about 2 minutes on two cores without a GPU"
    for stage in read_stages(workspace):
        run_stage(workspace, stage)
    assert (
        column(Dataset(workspace.dataset), "class_name", "width", "height")
        == [("g1", 128, 72)] * 4 + [("g2", 128, 72)] * 4
    )
    usefulness = json.loads(workspace.metrics.read_text())["usefulness"]
    # The classes lie on different sides, so 20 clips cannot show a gain over the real ones.
    assert (usefulness["verdict_clips"], usefulness["real_alone"]) == (20, 1)
    assert usefulness["real_and_generated"] >= 0.9 and usefulness["verdict"] == "too few test clips to tell"
    card = (workspace.dataset / "README.md").read_text()
    assert f"| Adding this dataset to the real clips | {usefulness['verdict']} |" in card
