"""A clip's further columns and its tables, which follow whatever is done to its events."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evsynth
from evsynth.events.clip import Sensor, joined
from evsynth.events.noise import add_noise
from evsynth.events.scaling import scale
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.formats.verify import faults


def annotated(clip):
    """Each event knows where and when it began. A joint is at (5, 3) at every 10 ms."""
    columns = {"person": clip.x.astype(np.int16), "began": clip.t, "noise": clip.p == 0}
    t = np.arange(0, clip.duration_us, 10_000)
    tables = {
        "keypoints": {"t": t, "joint": np.full(len(t), "nose"), "x": 0 * t + 5.0, "y": 0 * t + 3.0},
        "actions": {"start_us": np.array([0, 40_000]), "end_us": np.array([40_000, 90_000])},
    }
    return replace(clip, columns=columns | {"flow_x": np.full(len(clip), 8, np.float32)}, tables=tables)


@given(st.integers(0, 99))
def test_columns_follow_a_selection(random_clip, seed):
    clip = annotated(random_clip(seed))
    for which in (clip.y > 5, slice(seed, None, 3), np.random.default_rng(seed).permutation(len(clip))):
        part = clip.select(which)
        assert np.array_equal(part.events["person"], part.x) and np.array_equal(part.columns["began"], part.t)
        assert part.tables == clip.tables
    assert clip != clip.bare() == random_clip(seed)


def test_a_window_moves_and_cuts_the_tables_and_windows_join_again(random_clip):
    clip = annotated(random_clip())
    part = clip.window(25_000, 30_000)
    assert np.array_equal(part.columns["began"], part.t + 25_000)
    assert part.tables["keypoints"]["t"].tolist() == [5000, 15_000, 25_000]
    assert [own.tolist() for own in part.tables["actions"].values()] == [[0, 15_000], [15_000, 30_000]]
    assert joined([clip.window(0, 40_000), clip.window(40_000, 60_000)]) == clip


@pytest.mark.parametrize(("sensor", "ratio", "left", "top"), [((10, 10), 0.5, 0, 2), ((50, 24), 2, 5, 0)])
def test_scaling_moves_places_and_lengths_with_the_events(random_clip, sensor, ratio, left, top):
    clip = scale(annotated(random_clip()), Sensor(*sensor))
    assert clip.bare() == scale(random_clip(), Sensor(*sensor))
    assert np.abs(clip.columns["person"] * ratio + left - clip.x).max() <= 1
    assert np.array_equal(clip.columns["began"], clip.t) and set(clip.columns["flow_x"]) == {8 * ratio}
    keypoints = clip.tables["keypoints"]
    assert (set(keypoints["x"]), set(keypoints["y"])) == ({5 * ratio + left}, {3 * ratio + top})


def test_added_noise_is_marked_and_belongs_to_nothing(random_clip):
    clip = annotated(random_clip())
    noisy = add_noise(clip, 50, np.random.default_rng(0))
    added = noisy.select(noisy.columns["person"] == -1)
    assert len(added) > 1000 and added.columns["noise"].all() and np.isnan(added.columns["flow_x"]).all()
    assert noisy.select(noisy.columns["person"] >= 0) == clip


def test_they_are_stored_beside_the_events_and_checked_with_them(random_clip, tmp_path):
    clips = [
        annotated(random_clip(n=0)).window(200_000, 10),
        annotated(random_clip(1)),
        annotated(random_clip(2)),
    ]
    write_dataset(tmp_path, ((clip, Row(label=0)) for clip in clips), ["a"], {})
    assert list(map(evsynth.open(tmp_path).clip, range(3))) == clips
    assert evsynth.open(tmp_path)[1][0]["person"].tolist() == clips[1].x.tolist()
    keypoints = pd.read_parquet(tmp_path / "keypoints")
    assert keypoints.groupby(["clip_id", "joint"]).size().to_dict() == {(1, "nose"): 10, (2, "nose"): 10}
    assert not list(faults(Dataset(tmp_path)))
    (tmp_path / "actions/00000.parquet").unlink()
    assert list(faults(Dataset(tmp_path))) == ["actions/00000.parquet: missing"]
    with pytest.raises(evsynth.UserError, match=r"actions/00000\.parquet"):
        evsynth.open(tmp_path).clip(1)


@pytest.mark.parametrize(
    "change", [{"tables": {}}, {"columns": {}}, {"tables": {"../up": {"t": np.zeros(1)}}}]
)
def test_no_clip_loses_or_misplaces_them_unnoticed(random_clip, tmp_path, change):
    clips = [annotated(random_clip()), replace(annotated(random_clip()), **change)]
    with pytest.raises(ValueError):
        write_dataset(tmp_path / "out", ((clip, Row(label=0)) for clip in clips), ["a"], {})
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
