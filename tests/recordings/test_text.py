"""Text files as people save them."""

import numpy as np
import pytest

import evsynth
from evsynth import UserError
from evsynth.formats.recordings import stream, text

EVENTS = [(1_500_000, 4, 0, 1), (2_250_000, 0, 2, 0)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="a.csv", time_unit="s", sensor="5x3"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return evsynth.read(tmp_path / name, sensor=sensor, time_unit=time_unit)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "t,x,y,p\n1.5,4,0,1\n2.25,0,2,0",
        "1.5,4,0,1\n2.25,0,2,0\n",
        "1.5, 4, 0, 1\n2.25, 0, 2, 0\n",
        "t;x;y;p\n1,5;4;0;1\n2,25;0;2;0\n",
        "1,5 4 0 1\n2,25 0 2 0\n",
        "t\tx\ty\tp\n1,500\t4\t0\t1\n2,250\t0\t2\t0\n",
        "t|x|y|p\n1.5|4|0|1\n2.25|0|2|0\n",
        "   t    x  y  p\n 1.50   4  0  1 \n 2.25 \t 0  2  0\n",
        "Polarity,Y,X,TimeStamp\n1,0,4,1.5\n-1,2,0,2.25\n",
        "t,x,y,on\n1.5,4,0,True\n2.25,0,2,False\n",
        "t,x,y,p\n1.5,4,0,ON\n2.25,0,2,off\n",
        "t,x,y,p\n1.5,4,0,+1\n2.25,0,2,−1\n",
        "\ufefft,x,y,p\r\n1.5,4,0,1\r\n2.25,0,2,0\r\n",
        "\ufeff1.5,4,0,1\r2.25,0,2,0\r",
        "Run 3 of 12 May 2024, lab B\n\nt,x,y,p\n1.5,4,0,1\n2.25,0,2,0\n",
        "Wave, left hand\n1.5,4,0,1\n2.25,0,2,0\n",
        "Größe;;;\nt;x;y;p\n1.5;4;0;1\n2.25;0;2;0\n".encode("cp1252"),
        "sep=;\nt;x;y;p\n1.5;4;0;1\n2.25;0;2;0\n",
        "# by me\n% 1 2 3 4\nt,x,y,p\n1.5,4,0,1 # first\n# 9,9,9,9\n2.25,0,2,0\n",
        "# x y p t\n4.0e+00 0.0e+00 1.0e+00 1.5e+00\n0.0e+00 2.0e+00 0.0e+00 2.25e+00\n",
        "# x, y, p, t\n4 0 1 1.5\n0 2 0 2.25\n",
        "\n\nt,x,y,p\n\n1.5,4,0,1\n,,,\n  \n2.25,0,2,0\n,,,\n\n",
        '"t","x","y","p"\n"1.5","4","0","1"\n"2,25","0","2","0"\n',
        ',t,x,y,p,note\n0,1.5,4,0,1,"a, b"\n1,2.25,0,2,0,\n',
        "t,x,y,p,\n1.5,4,0,1,\n2.25,0,2,0,\n",
        "a,b,c,d,e,t,x,y,p\nu,v,w,q,r,1.5,4,0,1\nu,v,w,q,r,2.25,0,2,0\n",
        "t,x_rectified,x,y,p\n1.5,3.9,4,0,1\n2.25,0.2,0,2,0\n",
    ],
)
def test_the_same_events_however_they_are_saved(read, content):
    assert read(content).events.tolist() == EVENTS


@pytest.mark.parametrize(
    "content",
    [
        "t_us,x,y,p\n1500000,4,0,1\n2250000,0,2,0\n",
        "Time (µs),x,y,p\n1500000,4,0,1\n2250000,0,2,0\n",
        "time [ms] x y p\n1500 4 0 1\n2250 0 2 0\n",
        "timestampNs,x,y,p\n1499999501,4,0,1\n2250000499,0,2,0\n",
    ],
)
def test_a_header_can_settle_the_unit(read, content):
    assert read(content, time_unit=None).events.tolist() == read(content).events.tolist() == EVENTS


@pytest.mark.parametrize(
    "name, content",
    [
        ("events.txt", "1.5 4 0 1\n2.25 0 2 0\n"),
        ("wave.txt", "1.499999999 4 0 1\n2.250000001 0 2 0\n"),
        ("wave.txt", "5 3\n1.5 4 0 1\n2.25 0 2 0\n"),
        ("wave.txt", "#!events.txt\n# Format is time (float s), x, y, polarity\n1.5 4 0 1\n2.25 0 2 0\n"),
    ],
)
def test_the_davis_format_counts_seconds_and_is_rounded(read, name, content):
    assert read(content, name, None).events.tolist() == EVENTS


@pytest.mark.parametrize(
    "name, content",
    [
        ("events.txt", "1500000 4 0 1\n"),
        ("events.txt", "1500.0 4 0 1\n"),
        ("a.txt", "1500.25 4 0 1\n"),
        ("a.csv", "1.5,4,0,1\n"),
    ],
)
def test_any_other_unit_is_asked_for(read, name, content):
    with pytest.raises(UserError, match="--time-unit"):
        read(content, name, None)


@pytest.mark.parametrize("line", ["5 3", "%geometry:5,3"])
def test_a_line_of_sizes_settles_the_sensor(read, line):
    assert read(f"{line}\n1.5 4 0 1\n", sensor=None).sensor == (5, 3)
    assert read(f"{line}\n", sensor=None).sensor == (5, 3)
    with pytest.raises(UserError, match="is 5x3, not 6x6"):
        read(f"{line}\n1.5 4 0 1\n", sensor="6x6")


@pytest.mark.parametrize("order", ["txyp", "xypt", "xytp"])
def test_unnamed_columns_in_the_usual_orders(read, random_clip, order):
    clip = random_clip(n=40)
    rows = "".join(",".join(map(str, row)) + "\n" for row in clip.events[list(order)].tolist())
    assert np.array_equal(read(rows, time_unit="us", sensor=clip.sensor).events, clip.events)


def test_unix_nanoseconds_keep_every_digit(tmp_path):
    (tmp_path / "a.csv").write_text("t,x,y,p\n1605537493718345499,0,0,1\n1605537493718345500,0,0,1\n")
    (chunk,) = stream(tmp_path / "a.csv", time_unit="ns").chunks()
    assert chunk.t.tolist() == [1605537493718345, 1605537493718346]


@pytest.mark.parametrize(
    "content, message",
    [
        ("t,x,y,p\n1,1,1,1\n2,1,1\n", "Line 3 has 3 fields"),
        ("t,x,y,p\n1,5,1,1,1\n", "Line 2 has 5 fields"),
        ("1,1,1\n2,1,1,1\n", "Line 1 has 3 fields"),
        ("1,,1,1\n2,1,1,1\n", "Line 1 has '' for x"),
        ("n/a,1,1,1\n2,1,1,1\n", "Line 1 has 'n/a' for t"),
        ("#DIV/0!,1,1,1\n2,1,1,1\n", "Line 1 has '#DIV/0!' for t"),
        ("t,x,y,p\n1,1,1,1\n#N/A,1,1,1\n", "Line 3 has '#N/A' for t"),
        ("t,x,y,p\nnan,1,1,1\n", "t holds nan"),
        ("t,x,y,p\n1e30,1,1,1\n", "t holds 1e"),
        ("t,x,y\n1,1,1\n", "No column is p"),
        ("Zeit;x;y;p\n1;1;1;1\n", "No column is t"),
        ("t,time,x,y,p\n1,1,1,1,1\n", "More than one column is t"),
        ("1,1,1,1,1\n", "5 columns"),
        ("t;x;y;p\n999;1;1;1\n6.624;1;1;1\n", "Line 3 .* thousands"),
        ('t,x,y,p\n"6,624",1,1,1\n', "Line 2 .* thousands"),
        ("x,y,p,t\n1,1,1,123456\n1,1,1,1234", "cut off in line 3"),
        ("Notes on the recordings\n", "No row holds an event"),
        ("", "neither a header nor events"),
        ("t,x,y,p\n1,1,1,1\n".encode("utf-16"), "UTF-8"),
        ("1" * 100_000, "no table"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_is_wrong_or_ambiguous_is_named(read, content, message):
    with pytest.raises(UserError, match=f"a.csv: .*{message}"):
        read(content, time_unit="us")


def test_one_plain_decimal_clears_the_doubt_for_the_whole_file(read):
    assert read("t;x;y;p\n0.5;1;1;1\n6.624;1;1;1", time_unit="ms").t.tolist() == [500, 6624]


def test_rows_and_line_numbers_hold_across_blocks(read, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 50)
    rows = "t,x,y,p\r\n" + "".join(f"{t},1,1,1\r\n\r\n" for t in range(200))
    assert read(rows + "# end", time_unit="us").t.tolist() == list(range(200))
    with pytest.raises(UserError, match="Line 402 "):
        read(rows + "200,1", time_unit="us")
