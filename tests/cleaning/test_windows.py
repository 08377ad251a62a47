import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evsynth.cleaning import METHODS, judge, trace
from evsynth.cleaning.windows import windows


def chunked(t, size):
    return (
        (t[at : at + size], np.arange(len(t))[at : at + size], t[at : at + size], t[at : at + size])
        for at in range(0, len(t), size)
    )


@given(st.integers(0, 3000), st.sampled_from([0, 10, 10**4, 10**8]), st.integers(1, 700))
def test_cores_hold_every_event_once_however_the_input_is_chunked(n, gap, chunk):
    t = np.cumsum(np.random.default_rng(n).integers(gap + 1, size=n))
    pieces, whole = (
        [(w.columns[1].tolist(), w.core) for w in windows(chunked(t, size), 128)] for size in (chunk, 3000)
    )
    assert [row for rows, core in pieces for row in rows[core]] == list(range(n))
    assert pieces == whole and all(len(rows) <= 6 * 128 for rows, _ in pieces)


def test_only_a_bounded_part_of_the_input_is_read_ahead():
    source = chunked(np.arange(100_000), 100)
    next(windows(source, 128))
    assert len(list(source)) > 990


def test_windows_leave_no_seams(simulated, monkeypatch):
    clip, noise = simulated("shapes", 5, 64, 8)
    whole = judge(clip).signal
    monkeypatch.setitem(METHODS, "trace", (trace.graph, 1 << 15))
    parts = judge(clip).signal
    cores = [w.core.stop - w.core.start for w in windows([(clip.t, clip.x, clip.y, clip.p)], 1 << 15)]
    seams = clip.t[np.cumsum(cores)[:-1]]
    near = np.abs(clip.t[:, None] - seams).min(axis=1) < 10_000
    assert len(seams) >= 3 and (whole == parts).mean() > 0.98
    assert (parts == noise)[near].mean() == pytest.approx((whole == noise)[near].mean(), abs=0.007)
