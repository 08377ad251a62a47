import pickle
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import evsynth
from evsynth.events.clip import Clip
from evsynth.formats.dataset import write_dataset
from evsynth.formats.rows import Row

EXAMPLE = Path(__file__).parents[2] / "examples/train_classifier.py"


def test_gives_events_and_labels(dataset, clips, assert_same):
    opened = pickle.loads(pickle.dumps(evsynth.open(str(dataset.folder))))
    assert (opened.sensor_size, opened.classes) == ((20, 12, 2), ["wave", "clap", "roll"])
    for index, ((events, label), clip) in enumerate(zip(opened, clips, strict=True)):
        assert_same(events, clip)
        assert label == index % 3
    assert evsynth.open(dataset.folder, "validation").clip(0) == clips[9]
    assert len(evsynth.open(dataset.folder, ["train", "validation"])) == 12


def test_a_transform_may_edit_its_events(dataset, clips, assert_same):
    def shift(events):
        events["x"] += 1
        return events

    opened = evsynth.open(
        dataset.folder, transform=shift, target_transform=str, transforms=lambda *a: a[::-1]
    )
    for _ in range(2):
        label, events = opened[4]
        assert label == "1" and np.array_equal(events["x"], clips[4].x + 1)


def test_an_unknown_split_is_named(dataset):
    with pytest.raises(evsynth.UserError, match=r"no split 'test'.*'train', 'validation'"):
        evsynth.open(dataset.folder, "test")


def test_unlabelled_clips_come_only_when_asked_for(tmp_path, clips):
    rows = [Row(label=None, split="pretrain"), Row(label=0, split="train")]
    write_dataset(tmp_path, zip(clips, rows, strict=False), ["a"], {})
    assert evsynth.open(tmp_path).targets == [0]
    assert evsynth.open(tmp_path, "pretrain").targets == [-1]


def test_a_rebuilt_dataset_is_read_afresh(tmp_path, random_clip):
    for seed in range(3):
        clip = random_clip(seed, n=200 + seed)
        write_dataset(tmp_path / "d", [(clip, Row(label=0, split="train"))], ["a"], {})
        assert evsynth.open(tmp_path / "d").clip(0) == clip
        shutil.rmtree(tmp_path / "d")


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_workers_with_tonic_transforms(dataset, clips):
    import torch
    from tonic import transforms

    opened = evsynth.open(dataset.folder, "validation")
    size = opened.sensor_size
    opened.transform = transforms.Compose([transforms.RandomFlipLR(size, p=1), transforms.ToImage(size)])
    opened[0]  # Workers inherit whatever a first read leaves behind.
    batches = list(torch.utils.data.DataLoader(opened, batch_size=2, num_workers=2))
    images, labels = (torch.cat(parts) for parts in zip(*batches, strict=True))
    assert labels.tolist() == [0, 1, 2]
    for image, clip in zip(images, clips[9:], strict=True):
        expected = np.zeros((2, 12, 20))
        np.add.at(expected, (clip.p, clip.y, 19 - clip.x), 1)
        assert np.array_equal(image, expected)
    assert transforms.ToFrame(size, n_time_bins=4)(clips[9].events).shape == (4, 2, 12, 20)
    assert transforms.ToVoxelGrid(size, n_time_bins=4)(clips[9].events).min() < 0


def test_reading_imports_nothing_heavy(dataset, run, tmp_path):
    (tmp_path / "in.csv").write_text("t,x,y,p\n1,2,3,1\n")
    code = """
import sys, evsynth, evsynth.cli
evsynth.open("dataset")[2]
evsynth.read("in.csv", sensor="8x8", time_unit="us")
for line in ("convert in.csv -o o.parquet --time-unit us", "verify dataset", "export dataset --to csv -o c"):
    evsynth.cli.app(line.split(), standalone_mode=False)
print(sorted({"prefect", "dvc", "transformers", "torch"} & sys.modules.keys()))
"""
    assert run(sys.executable, "-c", code, cwd=tmp_path).splitlines()[-1] == "[]"


def test_the_example_learns_which_way_a_bar_moves(tmp_path, run):
    def bar(seed):
        rng = np.random.default_rng(seed)
        t, y, p = (rng.integers(high, size=800) for high in (100_000, 32, 2))
        x = t * 32 // 100_000
        row = Row(label=seed % 2, split="train" if seed < 32 else "validation")
        return Clip.from_arrays(t, 31 - x if seed % 2 else x, y, p, (32, 32), 100_000), row

    write_dataset(tmp_path, map(bar, range(48)), ["right", "left"], {})
    printed = run(sys.executable, EXAMPLE, tmp_path, "--epochs", 8)
    assert re.search(r"right on (\d+ of \d+)", printed)[1] == "16 of 16"
