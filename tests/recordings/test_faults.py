"""The faults that users of other tools report, through every reader that each can touch."""

import numpy as np
import pandas as pd
import pytest

import evsynth
from evsynth import UserError
from evsynth.events.clip import EVENT
from evsynth.events.frames import to_frames
from evsynth.formats.recordings import Chunk, stream
from evsynth.formats.recordings.convert import convert

ROWS = [(1000 + 7 * i, i % 5, i % 3, i % 2) for i in range(40)]


def converted(path, options, **more):
    output = path.with_name("out.parquet")
    convert(stream(path, **options), output, **more)
    return list(pd.read_parquet(output).itertuples(index=False, name=None))


def test_events_come_back_typed_and_other_records_are_stepped_over(reread):
    clip = reread(ROWS)
    assert clip.events.tolist() == ROWS
    for name in "txyp":
        assert getattr(clip, name).dtype == EVENT[name] and getattr(clip, name).flags.carray


@pytest.mark.parametrize("times", [[0], [7], list(range(11))])
def test_every_event_is_in_a_frame(reread, times):
    assert to_frames(reread([(t, 1, 1, 1) for t in times]), 4).sum() == len(times)


def test_quiet_bins_stay(reread):
    clip = reread([(t * 1000, 1, 1, 1) for t in (100, 500, 900)])
    assert to_frames(clip, 200_000).sum(axis=(1, 2, 3)).tolist() == [1, 0, 1, 0, 1]


def test_an_empty_recording_gives_a_typed_clip_and_a_readable_table(saved):
    path, options = saved([])
    clip = evsynth.read(path, **options)
    assert (len(clip), clip.duration_us, clip.t.dtype, clip.x.dtype) == (0, 0, np.int64, np.int16)
    assert converted(path, options) == []
    assert evsynth.read(path.with_name("out.parquet")) == clip


@pytest.mark.parametrize("off, on", [(False, True), (0, 1), (-1, 1)])
def test_polarity_in_any_usual_coding(reread, off, on, only="table"):
    assert reread([(1, 0, 0, off), (2, 0, 0, on), (3, 0, 0, off)]).p.tolist() == [0, 1, 0]


@pytest.mark.parametrize("values", [(0, 2), (1, 255), (-1, 0, 1), (-1, 0)])
def test_other_polarities_are_refused_by_file_and_value(form, saved, values, only="table"):
    path, options = saved([(t, 0, 0, p) for t, p in enumerate(values)])
    for size in (1, 100):
        with pytest.raises(UserError, match=f"{form.name}: Polarity .* holds {values[0]}, {values[1]}"):
            list(stream(path, **options).chunks(size))


def test_one_instant_is_the_same_time(saved, reread):
    assert reread([(1_500_000, 1, 1, 1)]).t.tolist() == [1_500_000]
    assert converted(*saved([(1_500_000, 1, 1, 1)])) == [(1_500_000, 1, 1, 1)]


def test_an_unsettled_unit_is_asked_for(form, saved, only="unitless"):
    path, options = saved(ROWS)
    with pytest.raises(UserError, match=f"{form.name}: .*--time-unit"):
        evsynth.read(path, sensor=options["sensor"])


def test_an_unsettled_sensor_is_asked_for(form, saved, only="unsized"):
    path, options = saved(ROWS)
    with pytest.raises(UserError, match=f"{form.name}: .*--sensor WxH"):
        evsynth.read(path, time_unit=options["time_unit"])


@pytest.mark.parametrize("scale", [1, 1000])
def test_a_step_back_is_sorted_stably_and_streamed_as_it_lies(saved, scale):
    rows = [(10 * scale, 0, 0, 1), (30 * scale, 1, 0, 1), (20 * scale, 3, 0, 1), (20 * scale, 2, 0, 1)]
    path, options = saved(rows)
    in_order = [rows[at] for at in (0, 2, 3, 1)]
    assert evsynth.read(path, **options).events.tolist() == in_order
    assert converted(path, options) == converted(path, options, size=1) == in_order
    assert Chunk.join(list(stream(path, **options).chunks())).x.tolist() == [0, 1, 3, 2]


def test_a_wrap_is_undone_even_with_a_step_back_across_it(form, saved, only="wraps"):
    period = 2**form.clock_bits
    times = [period - 10, period + 5, period - 2, period + 9, 2 * period - period // 4, 2 * period + 1]
    path, options = saved([(t, 1, 1, 1) for t in times])
    for size in (1, 100):
        assert Chunk.join(list(stream(path, **options).chunks(size))).t.tolist() == times


def test_unix_time_starts_a_clip_at_zero_and_stays_in_a_table(saved, only="epoch"):
    rows = [(1_605_537_493_718_345 + t, 1, 1, 1) for t in (0, 1, 250_003)]
    path, options = saved(rows)
    clip = evsynth.read(path, **options)
    assert (clip.t.tolist(), clip.duration_us) == ([0, 1, 250_003], 250_004)
    assert converted(path, options) == rows


def test_width_and_height_never_swap(form, reread):
    clip = reread([(1, 4, 0, 1), (2, 0, 2, 0)])
    assert (clip.x.tolist(), clip.y.tolist()) == ([4, 0], [0, 2])
    if "square" not in form.traits:
        assert clip.sensor == (5, 3)
        with pytest.raises(UserError, match=f"{form.name}: .*x"):
            reread([(1, 5, 0, 1)])


@pytest.mark.parametrize("x", [-1, 1.5, 65_537, float("nan")])
def test_a_coordinate_that_is_no_pixel_is_refused(form, reread, x, only="table"):
    with pytest.raises(UserError, match=f"{form.name}: "):
        reread([(1, 0, 0, 1), (2, x, 0, 1)])


def test_a_file_cut_off_mid_record_is_named(form, saved):
    path, options = saved(ROWS)
    whole = path.read_bytes()
    for missing in (3, len(whole) - len(whole) // 2 | 1):
        # A cut between two records leaves a whole file.
        missing += 3 * {"a.bin": missing % 5 == 0, "events.txt": missing % 18 < 2}.get(form.name, 0)
        path.write_bytes(whole[:-missing])
        with pytest.raises(UserError, match=f"{form.name}: .*cut off"):
            evsynth.read(path, **options)


@pytest.mark.parametrize("size", [1, 7])
def test_chunks_are_bounded_and_miss_nothing(saved, size):
    path, options = saved(ROWS)
    chunks = list(stream(path, **options).chunks(size))
    assert all(1 <= len(chunk.t) <= size for chunk in chunks)
    assert list(zip(*Chunk.join(chunks), strict=True)) == ROWS


def test_a_missing_file_is_named(form, tmp_path):
    with pytest.raises(UserError, match=f"{form.name}: No such file"):
        evsynth.read(tmp_path / form.name, sensor="5x3")
