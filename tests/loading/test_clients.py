"""Other libraries read a dataset as it is."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from evsynth.report.publish import write_report


def test_pandas_reads_one_clip_or_all(dataset, clips, assert_same):
    for clip_id, clip in enumerate(clips):
        assert_same(pd.read_parquet(dataset.folder / "events", filters=[("clip_id", "==", clip_id)]), clip)
    events = pd.read_parquet(dataset.folder / "events")
    assert events.dtypes.astype(str).tolist() == ["int64", "int64", "int16", "int16", "int8"]
    assert pd.read_parquet(dataset.folder / "manifest.parquet").n_events.sum() == len(events)


def test_polars_and_duckdb_read_the_same_table(dataset):
    import duckdb
    import polars

    expected = pd.read_parquet(dataset.folder / "events").to_numpy()
    shards = str(dataset.folder / "events/*.parquet")
    assert np.array_equal(polars.read_parquet(shards).to_numpy(), expected)
    assert np.array_equal(duckdb.execute("from read_parquet(?)", [shards]).df().to_numpy(), expected)


@pytest.mark.parametrize("columns", [None, ["t"], ["x"], ["y"]])
def test_fastparquet_refuses_what_it_would_misread(dataset, columns):
    path = dataset.folder / "events/00001.parquet"
    with pytest.raises(NotImplementedError):
        pd.read_parquet(path, engine="fastparquet", columns=columns)
    others = [
        pd.read_parquet(path, engine=name, columns=["clip_id", "p"]) for name in ("fastparquet", "pyarrow")
    ]
    assert np.array_equal(*others)


def test_hugging_face_datasets_follows_the_card(dataset, clips, run, tmp_path, assert_same):
    write_report(dataset.folder)
    code = """
import datasets, json, sys
datasets.disable_progress_bars()
tables = [datasets.load_dataset(sys.argv[1], name, split="full") for name in (None, "events")]
print(json.dumps([table.to_dict() for table in tables]))
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "home")}
    manifest, events = json.loads(
        run(sys.executable, "-c", code, dataset.folder, env=offline).splitlines()[-1]
    )
    assert manifest["label"] == [row.label for row in dataset.rows]
    for clip_id, clip in enumerate(clips):
        assert_same(pd.DataFrame(events).query(f"clip_id == {clip_id}"), clip)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_mlcroissant_validates_and_reads(dataset, clips, assert_same):
    import mlcroissant

    write_report(dataset.folder)
    described = mlcroissant.Dataset(dataset.folder / "croissant.json")
    assert not described.metadata.issues.errors
    assert [row["clips/n_events"] for row in described.records("clips")] == [len(clip) for clip in clips]
    events = pd.DataFrame(described.records("events")).rename(columns=lambda name: name.split("/")[1])
    assert_same(events.query("clip_id == 7"), clips[7])
