import pytest

from evsynth.formats import dataset as dataset_module
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row


@pytest.fixture(scope="session")
def clips(random_clip):
    """Twelve clips, of which the first is empty and the second has one event."""
    return [random_clip(seed, n) for seed, n in enumerate([0, 1, *range(300, 310)])]


@pytest.fixture
def dataset(tmp_path, clips, monkeypatch):
    """`clips` in three shards and three classes. The last three are for validation."""
    monkeypatch.setattr(dataset_module, "SHARD_CLIPS", 5)
    rows = [
        Row(label=i % 3, split="train" if i < 9 else "validation", prompt=f"wording {i}", seed=i)
        for i in range(len(clips))
    ]
    classes = ["wave", "clap", "roll"]
    write_dataset(tmp_path / "dataset", zip(clips, rows, strict=True), classes, {"kind": "generated"})
    return Dataset(tmp_path / "dataset")


@pytest.fixture(scope="session")
def assert_same():
    def assert_same(columns, clip):
        for name in "txyp":
            assert [int(value) for value in columns[name]] == getattr(clip, name).tolist(), name

    return assert_same
