import csv
import json
import os
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageSequence

import evsynth
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.exports import export
from evsynth.formats.rows import Row

# The usual torchvision and torchaudio are compiled for CUDA builds of torch. SpikingJelly's datasets use only
# torchvision's Python half, which imports once the two operators that it describes have been declared.
SPIKINGJELLY = """
import json, sys, types, torch
sys.modules["torchaudio"] = types.ModuleType("torchaudio")
if torch.version.cuda is None:
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
from spikingjelly.datasets.dvs128_gesture import DVS128Gesture
parts = [DVS128Gesture(sys.argv[1], train=train) for train in (True, False)]
frames = DVS128Gesture(sys.argv[1], train=False, data_type="frame", frames_number=4, split_by="number")
print(json.dumps({
    "parts": [[({k: events[k].tolist() for k in "txyp"}, label) for events, label in part] for part in parts],
    "counts": [int(clip.sum()) for clip, _ in frames],
}))
"""


@pytest.fixture
def exported(tmp_path):
    def exported(dataset, to, source=None):
        (tmp_path / to).mkdir()
        exported.notes = export(dataset, to, tmp_path / to, source)
        return tmp_path / to

    return exported


@pytest.fixture
def made(tmp_path):
    """A dataset of (clip, label, split, further columns)."""

    def made(classes, *entries, name="made"):
        rows = [
            (clip, Row.from_cells({"label": label, "split": split} | dict(*more)))
            for clip, label, split, *more in entries
        ]
        write_dataset(tmp_path / name, rows, classes, {})
        return Dataset(tmp_path / name)

    return made


@pytest.fixture
def tonic_gestures(monkeypatch):
    from tonic.datasets import DVSGesture

    monkeypatch.setattr(
        DVSGesture, "download", lambda _: pytest.fail("tonic would download the real dataset")
    )

    def load(folder, train):
        loaded = DVSGesture(str(folder), train=train)
        return [loaded[index] for index in np.argsort(loaded.data)]

    return load


def with_faery(path):
    import faery

    stream = faery.events_stream_from_file(path)
    assert stream.dimensions() == (20, 12)
    return np.concatenate([np.empty(0, faery.EVENTS_DTYPE), *stream])


def with_h5py(path):
    import h5py

    with h5py.File(path) as file:
        events = {name: column[:] for name, column in file["events"].items()}
        assert file["ms_to_idx"][50] == (events["t"] < 50_000).sum()
    return events


@pytest.mark.parametrize(
    ("to", "client"), [("aedat4", with_faery), ("hdf5", with_h5py), ("csv", pd.read_csv)]
)
def test_a_file_a_clip_reads_back(dataset, clips, exported, assert_same, to, client):
    folder = exported(dataset, to)
    index = pd.read_csv(folder / "clips.csv")
    assert index.class_name.tolist() == ["wave", "clap", "roll"] * 4
    for name, clip in zip(index.file, clips, strict=True):
        assert_same(client(folder / name), clip)
        read = evsynth.read(folder / name, **({"sensor": "20x12", "time_unit": "us"} if to == "csv" else {}))
        assert_same(read.events, clip)
        assert read.sensor == clip.sensor


def test_tonic_loads_it_offline(dataset, clips, exported, assert_same, tonic_gestures):
    folder = exported(dataset, "tonic")
    train, test = tonic_gestures(folder, True), tonic_gestures(folder, False)
    assert (len(train), len(test)) == (9, 3)
    for index, ((events, label), clip) in enumerate(zip(train + test, clips, strict=True)):
        assert_same(events, clip)
        assert label == index % 3


def test_every_microsecond_survives_tonics_milliseconds(made, exported, tonic_gestures):
    t = np.r_[:200_000, 7_000_000:7_100_000]
    clip = Clip.from_arrays(t, t % 128, t % 7, t % 2, (128, 128))
    [(events, _)] = tonic_gestures(exported(made(["a"], (clip, 0, "train")), "tonic"), True)
    assert np.array_equal(events["t"], t)


def test_spikingjelly_loads_twelve_classes_under_their_labels(made, exported, random_clip, assert_same, run):
    if "EVSYNTH_SPIKINGJELLY" not in os.environ:
        pytest.skip("needs SpikingJelly: set EVSYNTH_SPIKINGJELLY to the folder that it is installed in")
    clips = [random_clip(seed, sensor=(128, 128)) for seed in range(24)]
    entries = [(clip, i % 12, "train" if i < 12 else "validation") for i, clip in enumerate(clips)]
    folder = exported(made(list("abcdefghijkl"), *entries), "spikingjelly")
    printed = run(
        sys.executable, "-c", SPIKINGJELLY, folder, env={"PYTHONPATH": os.environ["EVSYNTH_SPIKINGJELLY"]}
    )
    loaded = json.loads(printed.splitlines()[-1])
    train, test = loaded["parts"]
    assert [label for _, label in train] == [label for _, label in test] == list(range(12))
    for (events, _), clip in zip(train + test, clips, strict=True):
        assert_same(events, clip)
    assert loaded["counts"] == [500] * 12


def test_a_class_with_no_clips_never_shifts_spikingjellys_labels(made, exported, clips):
    folder = exported(made(list("abc"), (clips[3], 0, "train"), (clips[4], 2, "train")), "spikingjelly")
    assert sorted(path.name for path in (folder / "events_np/train").iterdir()) == ["0", "1", "2"]
    assert "no clip of ['b']" in exported.notes[-1]


def test_a_sensor_that_the_gesture_loaders_cannot_hold_is_refused(made, exported, random_clip):
    with pytest.raises(evsynth.UserError, match="240x180"):
        exported(made(["a"], (random_clip(sensor=(240, 180)), 0, "train")), "tonic")


def test_with_real_tests_on_the_sources_test_clips_alone(dataset, made, clips, run, tmp_path, tonic_gestures):
    command = ("evsynth", "export", "dataset", "--to", "tonic", "-o", "out", "--with-real")
    assert "needs a workspace" in run(*command, cwd=tmp_path, fails=True)
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows/build_dataset.py").touch()
    (tmp_path / "dvc.yaml").touch()
    entries = [(clips[2], 0, "train"), (clips[3], 1, "validation"), (clips[4], None, "pretrain")]
    made(["roll", "wave", "clap"], *entries, (clips[5], 2, "test", {"group": "user24"}), name="data/real")
    assert "train=False gives 1 clips: the source's test split" in run(*command, cwd=tmp_path)
    [(events, label)] = tonic_gestures(tmp_path / "out", False)
    assert (len(events), label) == (len(clips[5]), 2)
    assert [label for _, label in tonic_gestures(tmp_path / "out", True)] == [1, 2, 0] * 4 + [0, 1]


def test_a_source_with_other_classes_is_refused(dataset, made, exported, clips):
    with pytest.raises(evsynth.UserError, match="'wave'"):
        exported(dataset, "csv", made(["7"], (clips[2], 0, "test")))


@pytest.mark.parametrize("to", ["mp4", "gif"])
def test_a_film_shows_each_event_where_and_when_it_happened(made, exported, clips, to):
    clip = Clip.from_arrays([0, 99_999], [4, 0], [0, 2], [1, 0], (5, 3), 100_000)
    path = (
        exported(made(["a"], (clip, 0, "train"), (clips[0], 0, "train")), to) / f"clips/dataset-000000.{to}"
    )
    if to == "mp4":
        import av

        with av.open(path) as film:
            assert film.streams.video[0].average_rate == pytest.approx(50, rel=0.01)
            frames = [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
        assert len(frames) == 5
    else:
        with Image.open(path) as film:
            timed = [(np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(film)]
        frames, durations = zip(*timed, strict=True)
        assert sum(durations) == 100
    zoom = frames[0].shape[0] // 3
    first, last = (
        frame[zoom // 2 :: zoom, zoom // 2 :: zoom].astype(int) for frame in (frames[0], frames[-1])
    )
    assert np.argwhere(first.max(2) > 60).tolist() == [[0, 4]] and first[0, 4].argmax() == 0
    assert np.argwhere(last.max(2) > 60).tolist() == [[2, 0]] and last[2, 0].argmax() == 2


def test_text_is_neither_formula_nor_path(made, exported, clips):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1"]
    entries = [(clips[2], 0, "train", {"prompt": text, "seed": -1, "=note": text}) for text in texts]
    folder = exported(made(["=../../up"], *entries), "csv")
    with (folder / "clips.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert (
        [row["prompt"] for row in rows] == [row["'=note"] for row in rows] == [f"'{text}" for text in texts]
    )
    assert (rows[0]["class_name"], rows[0]["seed"]) == ("'=../../up", "-1")
    assert rows[0]["file"] == "clips/dataset-000000.csv"


def test_events_off_the_sensor_are_not_passed_on(made, exported, clips):
    with pytest.raises(evsynth.UserError, match=r"00000\.parquet, clip 0: x runs from 0 to 19"):
        exported(made(["a"], (replace(clips[5], sensor=evsynth.Sensor(5, 12)), 0, "train")), "gif")


def test_the_command_destroys_nothing(dataset, run, tmp_path):
    command = ("evsynth", "export", dataset.folder, "--to", "csv", "-o")
    (tmp_path / "Documents/.git").mkdir(parents=True)
    assert "not even --force" in run(*command, tmp_path / "Documents", "--force", fails=True)
    run(*command, tmp_path / "out")
    (tmp_path / "out/mine.txt").write_text("mine")
    assert "--force" in run(*command, tmp_path / "out", fails=True)
    assert "destroy the input" in run(*command, dataset.folder, "--force", fails=True)
    assert "inside the dataset" in run(*command, dataset.folder / "events", "--force", fails=True)
    run(*command, tmp_path / "out", "--force")
    before = sorted((tmp_path / "out").rglob("*"))
    dataset.path("events/00002.parquet").unlink()
    assert "00002.parquet" in run(*command, tmp_path / "out", "--force", fails=True)
    assert sorted((tmp_path / "out").rglob("*")) == before and tmp_path / "out/mine.txt" in before


@pytest.mark.parametrize("to", ["hdf5", "aedat4", "mp4", "gif", "csv", "spikingjelly"])
def test_a_disk_that_takes_no_more_is_an_error_and_leaves_nothing(dataset, run, tmp_path, to):
    limited = ("bash", "-c", 'ulimit -f 1; "$@"; echo "status $?"', "-")
    output = run(*limited, "evsynth", "export", dataset.folder, "--to", to, "-o", tmp_path / "out")
    assert "Error: " in output and output.endswith("status 1\n")
    assert [path.name for path in tmp_path.iterdir()] == ["dataset"]


def test_no_name_of_a_person_or_a_file_is_exported(dataset, made, exported, clips):
    groups = ["first person", "wave/second person.npz", "first person"]
    folder = exported(
        dataset, "csv", made(dataset.classes, *((clips[2], 0, "train", {"group": g}) for g in groups))
    )
    assert pd.read_csv(folder / "clips.csv").group.dropna().tolist() == ["group-1", "group-2", "group-1"]
