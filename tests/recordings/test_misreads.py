"""Files that a careless reader takes for other events, and outputs in the form that their suffix names."""

import struct

import numpy as np
import pandas as pd
import pytest
from faery import EVENTS_DTYPE, aedat

import evsynth
from evsynth.errors import UserError
from evsynth.formats.recordings import stream

ROWS = [(1000 * n, 3 * n, 2 * n + 1, n % 2) for n in range(40)]
V2E = "# Written by AEDat2Output in v2e"


def rows(clip):
    return list(zip(*(getattr(clip, name).tolist() for name in "txyp"), strict=True))


def aedat2(path, comment, address):
    records = b"".join(struct.pack(">II", address(n, x, y, p), t) for n, (t, x, y, p) in enumerate(ROWS))
    path.write_bytes(f"#!AER-DAT2.0\r\n{comment}\r\n".encode() + records)
    return path


def davis(x, y, p):
    return (259 - y) << 22 | (345 - x) << 12 | p << 11


def test_v2es_layout_for_640_by_480(tmp_path):
    path = aedat2(tmp_path / "a.aedat", V2E, lambda _, x, y, p: (479 - y) << 11 | (639 - x) << 1 | p)
    assert rows(evsynth.read(path, sensor="640x480")) == ROWS


def test_v2es_mark_for_noise_is_no_trigger(tmp_path):
    comment = f"{V2E}\r\n# --label_signal_noise"
    path = aedat2(tmp_path / "a.aedat", comment, lambda n, *pixel: davis(*pixel) | n % 2 << 10)
    assert rows(evsynth.read(path, sensor="346x260")) == ROWS


def test_records_that_do_not_fit_their_header_are_refused(tmp_path):
    path = aedat2(tmp_path / "a.aedat", "# AEChip: retina.DVS128", lambda _, *pixel: davis(*pixel))
    with pytest.raises(UserError, match="Most records do not fit"):
        evsynth.read(path)


def test_of_several_cameras_one_is_read_and_the_others_are_named(run, tmp_path):
    chip = "# AEChip: multicamera.MultiDAVIS346BCameraChip"
    path = aedat2(tmp_path / "a.aedat", chip, lambda n, *pixel: davis(*pixel) | n % 4)
    assert "3 (camera 3). The first is read" in run("evsynth", "convert", path, "-o", tmp_path / "0.parquet")
    run("evsynth", "convert", path, "-o", tmp_path / "2.parquet", "--stream", 2)
    assert [rows(evsynth.read(tmp_path / f"{n}.parquet")) for n in "02"] == [ROWS[::4], ROWS[2::4]]
    with pytest.raises(UserError, match="no camera 'left'"):
        evsynth.read(path, stream="left")


def test_of_two_cameras_in_an_aedat4_file_each_can_be_read(tmp_path):
    def node(name, parent, nodes=(), **values):
        kinds = {str: "string", int: "int"}
        attributes = {key: aedat.DescriptionAttribute(kinds[type(one)], one) for key, one in values.items()}
        return aedat.DescriptionNode(name, f"{parent}{name}/", attributes, list(nodes))

    cameras = [
        node(
            str(n),
            "/outInfo/",
            [node("info", f"/outInfo/{n}/", sizeX=346 + n, sizeY=260, source=name)],
            typeIdentifier="EVTS",
        )
        for n, name in enumerate(["left", "right"])
    ]
    with aedat.Encoder(path := tmp_path / "a.aedat4", [node("outInfo", "/", cameras)], None) as encoder:
        for n in range(2):
            encoder.write(n, np.array(ROWS[n::2], EVENTS_DTYPE))
    first, second = evsynth.read(path), evsynth.read(path, stream="Right")
    assert (rows(first), rows(second), second.sensor) == (ROWS[::2], ROWS[1::2], (347, 260))


def test_whole_nanoseconds_are_asked_about(tmp_path):
    t, x, y, p = np.array(ROWS).T
    np.savez(path := tmp_path / "a.npz", t=1000 * t, x=x, y=y, p=p, width=346, height=260)
    with pytest.raises(UserError, match="look like nanoseconds"):
        evsynth.read(path)
    assert rows(evsynth.read(path, time_unit="ns")) == ROWS


@pytest.mark.parametrize("size", [7, 1000])
def test_takes_whose_clock_restarts_are_never_laid_over_each_other(saved, form, size):
    path, options = saved([(t, n % 5, n % 3, p) for _ in range(3) for n, (t, _, _, p) in enumerate(ROWS)])
    if "table" in form.traits:
        with pytest.raises(UserError, match="restarts at event 41"):
            list(stream(path, **options).chunks(size))
    else:
        t = np.concatenate([chunk.t for chunk in stream(path, **options).chunks(size)])
        assert t.tolist() == [take * 39_001 + row[0] for take in range(3) for row in ROWS]


@pytest.mark.parametrize("suffix", ["csv", "TSV", "txt", "h5", "npy", "npz", "aedat4", "parquet"])
def test_convert_writes_what_the_suffix_says(run, tmp_path, suffix):
    pd.DataFrame(ROWS, columns=["t_us", *"xyp"]).to_csv(tmp_path / "in.csv", index=False)
    run("evsynth", "convert", "in.csv", "-o", f"out.{suffix}", "--sensor", "346x260", cwd=tmp_path)
    assert ((tmp_path / f"out.{suffix}").read_bytes()[:4] == b"PAR1") == (suffix == "parquet")
    assert rows(evsynth.read(tmp_path / f"out.{suffix}", sensor="346x260", time_unit="us")) == ROWS
    assert "writes no .xlsx" in run("evsynth", "convert", "in.csv", "-o", "a.xlsx", cwd=tmp_path, fails=True)
