"""A writer for every format, so that one test runs through every reader.

A writer takes rows of (t in µs, x, y, p) and a sensor, and is built from the format's description or on
another library, never on evsynth.
"""

import inspect
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import faery
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest

import evsynth


def nmnist(path, rows, sensor):
    path.write_bytes(b"".join(bytes([x, y]) + (p << 23 | t).to_bytes(3, "big") for t, x, y, p in rows))


def aedat2(path, chip, records):
    header = f"#!AER-DAT2.0\r\n# AEChip: {chip}\r\n".encode()
    path.write_bytes(header + b"".join(struct.pack(">II", address, t % 2**32) for address, t in records))


def dvs128(path, rows, sensor):
    records = []
    for t, x, y, p in rows:
        records += [((127 - y) << 8 | (127 - x) << 1 | 1 - p, t), (1 << 15, t)]
    aedat2(path, "ch.unizh.ini.jaer.chip.retina.DVS128", records)


def davis(path, rows, sensor):
    records = []
    for t, x, y, p in rows:
        event = (sensor[1] - 1 - y) << 22 | (sensor[0] - 1 - x) % 1024 << 12 | p << 11
        records += [(1 << 31 | 77, t), (event, t), (1 << 10, t)]
    aedat2(path, "eu.seebetter.ini.chips.davis.DavisPrototype", records)


def aedat3(path, rows, sensor):
    def packet(kind, size, overflow, count, body):
        return struct.pack("<HH6I", kind, 1, size, 4, overflow, len(body) // size, count, count) + body

    data = b"#!AER-DAT3.1\r\n#Format: RAW\r\n#Source 1: Prototype\r\n#!END-HEADER\r\n"
    for t, x, y, p in rows:
        event = struct.pack("<II", x << 17 | y << 2 | p << 1 | 1, t % 2**31)
        data += packet(3, 36, 0, 1, b"\x01" * 36) + packet(1, 8, t >> 31, 2, bytes(8) + event + b"\xff" * 8)
    path.write_bytes(data)


def aedat4(path, rows, sensor):
    """faery writes only good events in order, so each is written as a marker and then overwritten."""
    markers = np.zeros(len(rows), faery.EVENTS_DTYPE)
    markers["t"] = 0x1234_5678_0000 + 2 * np.arange(len(rows))
    markers["x"], markers["y"], markers["on"] = 2, 1, True
    faery.events_stream_from_array(markers, sensor).to_file(path, compression=None, zero_t0=False)
    data = path.read_bytes()
    for marker, row in zip(markers.tolist(), rows, strict=True):
        assert data.count(struct.pack("<qhh?", *marker)) == 1
        data = data.replace(struct.pack("<qhh?", *marker), struct.pack("<qhh?", *row))
    path.write_bytes(data)


def evt2(path, rows, sensor):
    words = []
    for t, x, y, p in rows:
        words += [8 << 28 | t >> 6 & 0xFFFFFFF, 10 << 28 | 1, p << 28 | t % 64 << 22 | x << 11 | y]
    path.write_bytes(b"% evt 2.0\n" + np.array(words, "<u4").tobytes())


def evt3(path, rows, sensor):
    words = []
    for number, (t, x, y, p) in enumerate(rows):
        words += [0x8000 | t >> 12 & 0xFFF, 0x6000 | t & 0xFFF, 0xA001, y]
        words += [0x3000 | p << 11 | x, 0x4001] if number % 2 else [0x2000 | p << 11 | x]
    path.write_bytes(b"% format EVT3\n% end\n" + np.array(words, "<u2").tobytes())


def dat(path, rows, sensor):
    body = b"".join(struct.pack("<II", t % 2**32, p << 28 | y << 14 | x) for t, x, y, p in rows)
    path.write_bytes(b"% Version 2\n\x00\x08" + body)


def events_txt(path, rows, sensor):
    path.write_text("".join(f"{Decimal(t) / 10**6:.9f} {x} {y} {p}\n" for t, x, y, p in rows))


def columns(rows):
    return {name: np.array([row[at] for row in rows] or np.empty(0, int)) for at, name in enumerate("txyp")}


def csv(path, rows, sensor):
    pd.DataFrame(columns(rows)).to_csv(path, index=False)


def tonic_floats(path, rows, sensor):
    np.save(path, np.array([(x, y, p, t / 1000) for t, x, y, p in rows], float).reshape(-1, 4))


def tonic_fields(path, rows, sensor):
    np.save(path, pd.DataFrame(columns(rows))[list("xytp")].to_records(index=False))


def spikingjelly(path, rows, sensor):
    np.savez_compressed(path, **columns(rows))


def dsec(path, rows, sensor):
    offset = min((row[0] for row in rows), default=0)
    with h5py.File(path, "w") as file:
        for name, column in columns(rows).items():
            data = column - offset if name == "t" else column
            file.create_dataset(f"events/{name}", data=data, **(hdf5plugin.Blosc() if rows else {}))
        file["t_offset"], file["ms_to_idx"] = offset, [0]


def v2e(path, rows, sensor):
    with h5py.File(path, "w") as file:
        file.create_dataset(
            "events",
            data=np.column_stack(list(columns(rows).values())),
            maxshape=(None, 4),
            compression="gzip",
        )


def parquet(path, rows, sensor):
    pd.DataFrame(columns(rows)).to_parquet(path)


@dataclass(frozen=True)
class Format:
    write: Callable
    name: str
    traits: str = ""
    time_unit: str | None = None
    clock_bits: int | None = None


# table: its columns can hold any value. epoch: its clock can hold Unix time. square: it is always 128×128.
# unsized, unitless: the file does not settle its sensor, or its unit of time.
FORMATS = [
    Format(nmnist, "a.bin"),
    Format(dvs128, "a.aedat", "square wraps", clock_bits=32),
    Format(davis, "a.aedat", "unsized wraps", clock_bits=32),
    Format(aedat3, "a.aedat", "unsized wraps", clock_bits=31),
    Format(aedat4, "a.aedat4", "epoch"),
    Format(evt2, "a.raw", "unsized wraps", clock_bits=34),
    Format(evt3, "a.raw", "unsized wraps", clock_bits=24),
    Format(dat, "a.dat", "unsized wraps", clock_bits=32),
    Format(events_txt, "events.txt", "table epoch unsized"),
    Format(csv, "a.csv", "table epoch unsized unitless", "us"),
    Format(tonic_floats, "a.npy", "table epoch unsized unitless", "ms"),
    Format(tonic_fields, "a.npy", "table epoch unsized"),
    Format(spikingjelly, "a.npz", "table epoch unsized"),
    Format(dsec, "a.h5", "table epoch unsized"),
    Format(v2e, "a.h5", "table epoch unsized"),
    Format(parquet, "a.parquet", "table epoch unsized"),
]


def pytest_generate_tests(metafunc):
    """A test that takes `form` runs on every format, or on those with the trait that its `only` names."""
    if "form" in metafunc.fixturenames:
        only = inspect.signature(metafunc.function).parameters.get("only")
        chosen = [form for form in FORMATS if not only or only.default in form.traits.split()]
        assert chosen
        metafunc.parametrize("form", chosen, ids=[form.write.__name__ for form in chosen])


@pytest.fixture
def saved(form, tmp_path):
    """Write rows in this test's format. Returns the path, and the options that read it."""

    def saved(rows, sensor=(5, 3)):
        sensor = (128, 128) if "square" in form.traits else sensor
        form.write(tmp_path / form.name, rows, sensor)
        return tmp_path / form.name, {"sensor": sensor, "time_unit": form.time_unit}

    return saved


@pytest.fixture
def reread(saved):
    """Write rows in this test's format, and read them as a clip."""

    def reread(rows, sensor=(5, 3)):
        path, options = saved(rows, sensor)
        return evsynth.read(path, **options)

    return reread
