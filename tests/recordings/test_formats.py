"""What is particular to one binary format."""

import struct
from pathlib import Path

import faery
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest

import evsynth
from evsynth import UserError
from evsynth.formats.recordings import Chunk, stream, write_table


@pytest.fixture
def file(tmp_path):
    def file(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return file


def streamed(path, size, **options):
    return list(zip(*Chunk.join(list(stream(path, **options).chunks(size))), strict=True))


def test_n_mnist_overflow_records_add_to_later_times(file):
    path = file("a.bin", bytes([1, 2, 128, 0, 5, 0, 240, 0, 0, 0, 3, 4, 0, 0, 6, 5, 6, 0, 0, 7]))
    expected = [(5, 1, 2, 1), (8198, 3, 4, 0), (8199, 5, 6, 0)]
    assert evsynth.read(path).events.tolist() == streamed(path, 1, sensor="34x34") == expected


def test_a_bin_file_is_34_square_only_if_every_event_fits(file):
    assert stream(file("a.bin", bytes([33, 33, 0, 0, 0]))).sensor == (34, 34)
    path = file("b.BIN", bytes([0, 34, 0, 0, 0]))
    assert stream(path).sensor is None
    assert evsynth.read(path, sensor=(240, 180)).sensor == (240, 180)


@pytest.mark.parametrize("address", [0x23000800, 0x230A0800, 0x23090A00])
def test_a_first_davis_event_that_looks_like_a_header_line(file, address):
    path = file("a.aedat", b"#!AER-DAT2.0\r\n# AEChip: Davis346B\r\n" + struct.pack(">II", address, 9))
    assert evsynth.read(path).events.tolist() == [(9, 345 - (address >> 12 & 0x3FF), 119, 1)]


def test_dvs128_addresses_without_a_named_camera(file):
    path = file("a.aedat", b"#!AER-DAT2.0\r\n" + struct.pack(">II", 7 << 8 | 27 << 1, 9))
    assert evsynth.read(path, sensor="128x128").events.tolist() == [(9, 100, 120, 1)]
    with pytest.raises(UserError, match="is 128x128, not 346x260"):
        evsynth.read(path, sensor="346x260")


def test_aedat_3_gives_the_first_of_two_cameras(file):
    header = b"#!AER-DAT3.1\r\n#Source 1: DAVIS240C\r\n#Source 2: DVS128\r\n#!END-HEADER\r\n"
    packets = [struct.pack("<HH8I", 1, source, 8, 4, 0, 1, 1, 1, source << 17 | 1, 5) for source in (2, 1)]
    clip = evsynth.read(file("a.aedat", header + b"".join(packets)))
    assert (clip.sensor, clip.events.tolist()) == ((240, 180), [(5, 1, 0, 0)])


@pytest.mark.parametrize("compression", [None, ("lz4", 1), ("zstd", 1)])
def test_aedat_4_cut_anywhere_is_refused(tmp_path, file, compression):
    events = np.zeros(9, faery.EVENTS_DTYPE)
    faery.events_stream_from_array(events, (5, 3)).to_file(tmp_path / "a.aedat4", compression=compression)
    assert len(evsynth.read(tmp_path / "a.aedat4")) == 9
    whole = (tmp_path / "a.aedat4").read_bytes()
    for length in range(len(whole) - 1, 12, -3):
        with pytest.raises(UserError, match="cut off"):
            evsynth.read(file("b.aedat4", whole[:length]))


def test_evt_3_vectors_and_words_before_the_first_time(file):
    words = [0x0001, 0x2001, 0x8001, 0x6002, 0x0003, 0x3804, 0x4801, 0x5081, 0x8001, 0x2000, 0x1003, 0x2009]
    path = file("a.raw", b"% evt 3.0\n% format EVT3;height=4;width=30\n" + np.array(words, "<u2").tobytes())
    expected = [(4098, x, 3, 1) for x in (4, 15, 16, 23)] + [(4098, 0, 3, 0)]
    assert streamed(path, 1) == streamed(path, 100) == expected
    assert stream(path).sensor == (30, 4)


def test_a_first_evt_word_that_starts_like_a_header_line(file):
    path = file("a.raw", b"% evt 2.0\n" + np.array([0x800A2025, 1 << 28], "<u4").tobytes())
    assert evsynth.read(path, sensor="5x3").t.tolist() == [0x0A2025 << 6]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.aedat", b"#!AER-DAT1.0\r\n", "only AEDAT 2.0, 3.1 and 4.0"),
        ("a.aedat", b"#!AER-DAT2.0\r\n# AEChip: a.CochleaLP\r\n", "CochleaLP"),
        ("a.aedat", b"#!AER-DAT2.0\r\n# AEChip", "cut off in its header"),
        ("a.aedat", b"#!AER-DAT3.1\r\n#Format: SerializedTS\r\n#!END-HEADER\r\n", "compressed"),
        ("a.raw", b"% format EVT21;height=4;width=4\n", "EVT 21"),
        ("a.raw", b"% evt 2.0\n% geometry unknown\n", "'unknown' is no sensor size"),
        ("a.raw", bytes(8), "no encoding"),
        ("a.raw", b"% evt 2.0\n" + bytes(8), "holds no time"),
        ("a.dat", b"% Version 2\n\x0e\x08" + bytes(8), "pixel events"),
        ("a.dat", b"% Version 2\n\x0c\x08" + struct.pack("<II", 0, 2 << 28), r"Polarity .*\[2\]"),
        ("a.npy", b"\x80\x04K\x01.", "no NumPy header"),
        ("a.mp4", b"", "Name a file that ends in"),
    ],
)
def test_other_kinds_of_file_are_refused_by_name(file, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        evsynth.read(file(name, content), sensor="5x3")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([Touches(tmp_path / "touched")])
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", t=objects, x=[0], y=[0], p=[0])
    np.savez(tmp_path / "b.npz", t=[1], x=[0], y=[0], p=[0], note=objects, width=5, height=3)
    for name in ("a.npy", "a.npz"):
        with pytest.raises(UserError, match="pickled"):
            evsynth.read(tmp_path / name, sensor="5x3")
    assert evsynth.read(tmp_path / "b.npz").sensor == (5, 3)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("order", ["xypt", "txyp", "xytp"])
@pytest.mark.parametrize(
    "stored", [np.asarray, np.asfortranarray, np.transpose, lambda a: a.T.copy(), lambda a: a.astype(">i4")]
)
def test_a_plain_array_however_it_is_stored(tmp_path, random_clip, order, stored):
    clip = random_clip()
    array = stored(np.column_stack([getattr(clip, name) for name in order]).astype(float))
    np.save(tmp_path / "a.npy", array)
    np.savez_compressed(tmp_path / "a.npz", array)
    for name in ("a.npy", "a.npz"):
        assert streamed(tmp_path / name, 99, time_unit="us") == clip.events.tolist()


def test_frames_and_ragged_columns_are_no_events(tmp_path):
    np.savez(tmp_path / "a.npz", frames=np.zeros((4, 2, 3, 3)))
    np.savez(tmp_path / "b.npz", t=[1, 2], x=[0], y=[0], p=[0])
    for name in ("a.npz", "b.npz"):
        with pytest.raises(UserError, match="shape"):
            stream(tmp_path / name)


def test_hdf5_is_read_from_the_file_itself_and_only_where_it_was_written(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["events"] = [[1, 0, 0, 1]]
        file.attrs.update(width=5, height=3)
    with h5py.File(tmp_path / "link.h5", "w") as file:
        file["events"] = h5py.ExternalLink(tmp_path / "a.h5", "events")
    with h5py.File(tmp_path / "hollow.h5", "w") as file:
        file.create_dataset("events", (10**12, 4), "u4", chunks=True)
    assert evsynth.read(tmp_path / "a.h5").sensor == (5, 3)
    for name, message in (("link.h5", "link"), ("hollow.h5", "never written")):
        with pytest.raises(UserError, match=message):
            stream(tmp_path / name)


def test_a_blosc_chunk_that_claims_more_bytes_than_it_has(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        events = file.create_dataset("events", data=np.zeros((99, 4), int), **hdf5plugin.Blosc())
        data = events.id.read_direct_chunk((0, 0))[1]
        events.id.write_direct_chunk((0, 0), data[:12] + b"\xff\xff\xff\x7f" * 2 + data[20:])
    with pytest.raises(UserError, match="shorter than it claims"):
        stream(tmp_path / "a.h5")


def test_a_table_keeps_its_sensor_its_unit_and_further_columns(tmp_path, random_clip):
    clip = random_clip()
    with write_table(tmp_path / "a.parquet", clip.sensor, {"signal": bool}) as write:
        for part in (clip.select(slice(100)), clip.select(slice(0)), clip.select(slice(100, None))):
            write(part, signal=part.x > 3)
    back = evsynth.read(tmp_path / "a.parquet", time_unit="s")
    assert back.sensor == clip.sensor and np.array_equal(back.events, clip.events)
    assert np.array_equal(pd.read_parquet(tmp_path / "a.parquet")["signal"], clip.x > 3)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"t": [0.5]}, "--time-unit"),
        ({"x": ["0"]}, "numbers"),
        ({"clip_id": [0]}, "evsynth.open"),
        ({"y": pd.array([None], "Int16")}, "lack"),
    ],
)
def test_parquet_that_is_no_recording(tmp_path, change, message):
    pd.DataFrame({name: [0] for name in "txyp"} | change).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(UserError, match=message):
        evsynth.read(tmp_path / "a.parquet", sensor="5x3")


@pytest.mark.parametrize("options", [{"sensor": "5"}, {"sensor": (0, 3)}, {"time_unit": "minutes"}])
def test_bad_options(file, options):
    with pytest.raises(UserError, match=r"is no (sensor size|unit of time)"):
        evsynth.read(file("a.bin", b""), **options)
