"""Each reader against an independent one, on real recordings."""

import struct
from decimal import Decimal

import expelliarmus
import faery
import numpy as np
import pandas as pd
import pytest
import tonic.io

import evsynth
from evsynth.formats.archives import unpacked
from evsynth.formats.recordings import Chunk, stream

TONIC = np.dtype([(name, int) for name in "xytp"])


def assert_same(ours, theirs):
    assert len(ours.t) > 1000
    for name in "txyp":
        np.testing.assert_array_equal(getattr(ours, name), theirs[name], err_msg=name)


def test_n_mnist_as_tonic_reads_it(samples, tmp_path):
    with unpacked(samples / "n-mnist-sample.zip", tmp_path) as folder:
        paths = [*sorted(folder.rglob("*.bin"))[::9], samples / "formats/sample_nmnist.bin"]
        assert len(paths) == 101
        for path in paths:
            clip = evsynth.read(path)
            assert clip.sensor == (34, 34)
            assert_same(clip, tonic.io.read_mnist_file(path, TONIC))


def test_aedat_4_as_faery_reads_it(samples):
    path = samples / "formats/sample.aedat4"
    theirs = faery.events_stream_from_file(path).to_array()
    assert_same(Chunk.join(list(stream(path).chunks(5000))), theirs)
    clip = evsynth.read(path)
    assert (clip.sensor, clip.duration_us) == ((320, 240), theirs["t"][-1] - theirs["t"][0] + 1)


def test_aedat_2_as_tonic_reads_it(samples, tmp_path):
    path = samples / "formats/moving-dot-1-pixel.aedat"
    # tonic fails on the date in this header.
    copy = tmp_path / "a.aedat"
    copy.write_bytes(path.read_bytes().replace(b"Creation time: 04", b"Made at 04"))
    assert_same(evsynth.read(path, sensor="346x260"), tonic.io.read_davis_346(copy)[2])
    with pytest.raises(evsynth.UserError, match="--sensor"):
        stream(path)


def test_aedat_2_without_events(samples):
    clip = evsynth.read(samples / "formats/sample_aedat_header.aedat")
    assert (len(clip), clip.sensor) == (0, (346, 260))


def test_evt_2_as_faery_and_expelliarmus_read_it(samples):
    path = samples / "formats/evt2.raw"
    clip = evsynth.read(path, sensor="640x480")
    assert_same(clip, faery.events_stream_from_file(path).to_array())
    assert_same(clip, expelliarmus.Wizard("evt2").read(path))
    assert stream(path).sensor is None


def test_n_cars_as_expelliarmus_reads_it(samples):
    path = samples / "formats/sample_ncars.dat"
    assert_same(evsynth.read(path, sensor="120x100"), expelliarmus.Wizard("dat").read(path))


@pytest.mark.parametrize(
    "name, version", [("a.raw", "evt2"), ("a.raw", "evt3"), ("a.dat", "dat2"), ("a.aedat4", None)]
)
def test_real_events_as_faery_writes_them(samples, tmp_path, name, version):
    source = faery.events_stream_from_file(samples / "formats/evt2.raw", dimensions_fallback=(640, 480))
    source.to_file(tmp_path / name, version=version, compression=("zstd", 1))
    clip = evsynth.read(tmp_path / name)
    assert clip.sensor == (640, 480)
    assert_same(clip, source.to_array())
    assert_same(Chunk.join(list(stream(tmp_path / name).chunks(9999))), source.to_array())


def test_davis_text_as_exact_decimals_read_it(samples, tmp_path):
    with unpacked(samples / "davis240c-sample.zip", tmp_path) as folder:
        for path in folder.rglob("events.txt"):
            theirs = pd.read_csv(path, sep=" ", names=list("txyp"), dtype={"t": str})
            theirs["t"] = [round(Decimal(t) * 10**6) for t in theirs["t"]]
            assert_same(evsynth.read(path, sensor="240x180"), theirs)
        assert path.name == "events.txt"


def test_gestures_as_numpy_reads_them_and_in_aedat_3_as_tonic_does(samples, tmp_path):
    with unpacked(samples / "dvs-gesture-sample.tar.gz", tmp_path) as folder:
        for path in folder.rglob("*.npy"):
            x, y, p, t = np.load(path).T
            clip = evsynth.read(path, sensor="128x128", time_unit="ms")
            assert_same(clip, {"t": np.round(t * 1000), "x": x, "y": y, "p": p})
    words = np.column_stack([x * 2**17 + y * 4 + p * 2 + 1, clip.t]).astype("<u4")
    packets = (
        struct.pack("<HH6I", 1, 1, 8, 4, 0, *[len(part)] * 3) + part.tobytes()
        for part in np.array_split(words, 99)
    )
    path = tmp_path / "a.aedat"
    path.write_bytes(b"#!AER-DAT3.1\r\n#Source 1: DVS128\r\n#!END-HEADER\r\n" + b"".join(packets))
    records = tonic.io.get_aer_events_from_file(path, *tonic.io.read_aedat_header_from_file(path)[:2])
    address = records["address"]
    assert evsynth.read(path) == clip
    assert_same(
        clip,
        {"t": records["timeStamp"], "x": address >> 17, "y": address >> 2 & 0x1FFF, "p": address >> 1 & 1},
    )
