import numpy as np
import pandas as pd
import pytest

import evsynth
from evsynth.cleaning import judge
from evsynth.cleaning.recording import clean
from evsynth.events.clip import Clip
from evsynth.formats.recordings import stream


@pytest.fixture
def table(simulated):
    return pd.DataFrame(simulated(side=32).clip.events)


def test_noise_is_dropped_or_marked_with_no_sensor_given(run, tmp_path, table, simulated):
    table["t"] += 17 * 10**14
    table.to_parquet(tmp_path / "in.parquet")
    said = run("evsynth", "denoise", "in.parquet", "-o", "kept.parquet", cwd=tmp_path)
    run("evsynth", "denoise", "in.parquet", "-o", "all.parquet", "--mark", "--method", "paper", cwd=tmp_path)
    clip = simulated(side=32).clip
    kept = table[judge(clip).signal].reset_index(drop=True)
    assert (
        pd.read_parquet(tmp_path / "kept.parquet").equals(kept) and f"{len(kept):,} of {len(table):,}" in said
    )
    assert pd.read_parquet(tmp_path / "all.parquet").equals(table.assign(**judge(clip, "paper")._asdict()))


@pytest.mark.parametrize("mark", [True, False])
def test_rows_out_of_order_keep_their_places_and_their_verdicts(tmp_path, table, mark):
    table = table.assign(t=table.t // 500 * 500).sample(frac=1, random_state=0).reset_index(drop=True)
    table.to_parquet(tmp_path / "in.parquet")
    clean(stream(tmp_path / "in.parquet"), tmp_path / "out.parquet", "trace", mark=mark, size=700)
    ordered = table.sort_values("t", kind="stable")
    marked = ordered.assign(**judge(Clip.from_arrays(*ordered.to_numpy().T, (32, 32)))._asdict()).sort_index()
    expected = marked if mark else table[marked.signal].reset_index(drop=True)
    assert pd.read_parquet(tmp_path / "out.parquet").equals(expected)
    assert {path.name for path in tmp_path.iterdir()} == {"in.parquet", "out.parquet"}


@pytest.mark.parametrize("n", [0, 3])
def test_an_empty_result_is_a_readable_file(tmp_path, n):
    lone = {"t": np.arange(n) * 10**6, "x": np.arange(n) * 15, "y": np.arange(n) * 15, "p": np.arange(n) % 2}
    pd.DataFrame(lone).to_parquet(tmp_path / "in.parquet")
    tally = clean(
        stream(tmp_path / "in.parquet", sensor="32x32"), tmp_path / "out.parquet", "paper", mark=False
    )
    assert tally == (n, 0) and len(evsynth.read(tmp_path / "out.parquet")) == 0


def test_mistakes_are_named_and_cost_nothing(run, tmp_path, table):
    table.to_parquet(tmp_path / "in.parquet")
    before = (tmp_path / "in.parquet").read_bytes()
    denoise = ("evsynth", "denoise", "in.parquet", "-o")
    assert "input" in run(*denoise, "in.parquet", "--force", cwd=tmp_path, fails=True)
    assert "8x8" in run(*denoise, "out.parquet", "--sensor", "8x8", cwd=tmp_path, fails=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
