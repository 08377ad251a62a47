import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evsynth
from evsynth import Sensor
from evsynth.events.scaling import scale
from evsynth.formats.dataset import write_dataset
from evsynth.formats.recordings import Chunk, stream
from evsynth.formats.recordings.convert import convert, shared_sensor
from evsynth.formats.recordings.ordering import sorted_on_disk
from evsynth.formats.rows import Row


@pytest.fixture
def dataset(tmp_path, random_clip):
    def dataset(*sensors):
        clips = [(random_clip(sensor=sensor), Row(label=0, split="train")) for sensor in sensors]
        write_dataset(tmp_path / "dataset", clips, ["a"], {})
        return tmp_path / "dataset"

    return dataset


def test_the_command_asks_only_for_what_it_uses_and_spares_files(run, tmp_path):
    (tmp_path / "a.csv").write_text("t,x,y,p\n2,4,0,1\n1.5,0,2,-1\n")
    command = ["evsynth", "convert", "a.csv", "-o", "a.parquet"]
    assert "a.csv: The file does not give its unit" in run(*command, cwd=tmp_path, fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]

    assert "2 events" in run(*command, "--time-unit", "ms", cwd=tmp_path)
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert table.to_numpy().tolist() == [[1500, 0, 2, 0], [2000, 4, 0, 1]]
    assert table.dtypes.to_dict() == {"t": "int64", "x": "int16", "y": "int16", "p": "int8"}
    assert stream(tmp_path / "a.parquet").sensor is None

    command += ["--time-unit", "s", "--sensor", "5x3"]
    assert "--force" in run(*command, cwd=tmp_path, fails=True)
    run(*command, "--force", cwd=tmp_path)
    clip = evsynth.read(tmp_path / "a.parquet")
    assert (clip.sensor, clip.t[0]) == ((5, 3), 1_500_000)
    over_input = ["evsynth", "convert", "a.parquet", "-o", "./a.parquet", "--force"]
    assert "destroy the input" in run(*over_input, cwd=tmp_path, fails=True)


@pytest.mark.parametrize("start", [0, 1_700_000_000_000_000])
def test_like_gives_what_scale_gives(run, tmp_path, random_clip, dataset, start):
    clip = random_clip(n=20_000, sensor=(1280, 720))
    np.savez(tmp_path / "a.npz", t=clip.t + start, x=clip.x, y=clip.y, p=clip.p)
    like = ["--like", dataset((128, 72)), "--sensor", "1280x720"]
    run("evsynth", "convert", "a.npz", "-o", "a.parquet", *like, cwd=tmp_path)
    expected = scale(evsynth.read(tmp_path / "a.npz", sensor="1280x720"), Sensor(128, 72))
    table = pd.read_parquet(tmp_path / "a.parquet")
    assert stream(tmp_path / "a.parquet").sensor == (128, 72) and 150 < len(table) < 250
    assert np.array_equal(table["x"], expected.x)
    assert np.array_equal(table["t"], expected.t + (start and start + clip.t[0]))


def test_like_keeps_a_recording_of_that_size_and_asks_for_an_unknown_one(tmp_path, random_clip):
    clip = random_clip()
    np.save(tmp_path / "a.npy", clip.events)
    convert(stream(tmp_path / "a.npy", sensor=clip.sensor), tmp_path / "a.parquet", clip.sensor)
    assert np.array_equal(evsynth.read(tmp_path / "a.parquet").events, clip.events)
    with pytest.raises(evsynth.UserError, match="--sensor"):
        convert(stream(tmp_path / "a.npy"), tmp_path / "b.parquet", clip.sensor)


def test_a_dataset_of_several_sensors_has_no_working_one(dataset):
    with pytest.raises(evsynth.UserError, match="2 sizes"):
        shared_sensor(dataset((5, 3), (3, 5)))


@given(st.integers(0, 3000), st.sampled_from([1, 3, 10**6]), st.sampled_from([50, 1024]))
def test_the_sort_on_disk_is_stable_and_bounded(tmp_path_factory, n, times, size):
    events = Chunk(
        np.random.default_rng(n).integers(times, size=n), *np.zeros((2, n), "i2"), np.zeros(n, "i1")
    )
    events.x[:] = np.arange(n)
    chunks = [events.select(slice(at, at + size)) for at in range(0, n, size)]
    parts = list(sorted_on_disk(chunks, tmp_path_factory.getbasetemp(), size))
    assert np.array_equal(Chunk.join(parts).x, np.argsort(events.t, kind="stable"))
    assert all(1 <= len(part.t) <= size * 1.1 for part in parts)


def test_no_reader_imports_the_heavy_libraries(run):
    code = """
import pkgutil, sys, importlib, evsynth.cli, evsynth.formats.recordings as package
for module in pkgutil.iter_modules(package.__path__):
    importlib.import_module(f"{package.__name__}.{module.name}")
print(sorted({"torch", "prefect", "dvc", "transformers"} & set(sys.modules)))
"""
    assert run(sys.executable, "-c", code).strip() == "[]"
