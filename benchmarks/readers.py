"""Reading each format beside the libraries that read it too, and the memory that `convert` takes.

    EVSYNTH_SAMPLES=FOLDER python benchmarks/readers.py [--events 100000000]

Times are CPU time with the file in the page cache, the best of several runs after a first that is not
counted. evsynth's include its checks of bounds, polarity and order. Files marked "made" hold the EVT 2
sample's events, repeated, since no real file of that kind and size is at hand.
"""

import argparse
import os
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import expelliarmus
import faery
import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import tonic.io
from numpy.lib import recfunctions

import evsynth
from evsynth.formats.archives import unpacked

VGA = (640, 480)
TONIC = np.dtype([("x", int), ("y", int), ("t", int), ("p", int)])  # That of its NMNIST class


def seconds(read, paths):
    times = []
    while len(times) < 4 or (sum(times) < 0.5 and len(times) < 200):
        start = time.process_time()
        for path in paths:
            read(path)
        times.append(time.process_time() - start)
    return min(times[1:])


def with_faery(**options):
    return lambda path: faery.events_stream_from_file(path, **options).to_array()


def with_expelliarmus(encoding):
    return expelliarmus.Wizard(encoding).read


def tonic_aedat(version, x_shift, y_shift, p_shift):
    """The steps of tonic's read_dvs_128 and read_dvs_ibm. Its header reader fails on v2e's files."""

    def read(path):
        with Path(path).open("rb") as file:
            while file.peek(1)[:1] == b"#":
                file.readline()
            start = file.tell()
        records = tonic.io.get_aer_events_from_file(path, version, start)
        x, y, p = (records["address"] >> shift & mask for shift, mask in (x_shift, y_shift, p_shift))
        return tonic.io.make_structured_array(x, y, records["timeStamp"], p)

    return read


def tonic_gesture(path):
    """What tonic's DVSGesture does with a file."""
    events = np.load(path)
    events[:, 3] *= 1000
    return recfunctions.unstructured_to_structured(events, tonic.datasets.DVSGesture.dtype)


def tonic_dsec(path):
    """What tonic's DSEC does with a file."""
    with h5py.File(path) as file:
        columns = (file["events"][name][()] for name in "xytp")
        events = tonic.io.make_structured_array(*columns, dtype=tonic.datasets.DSEC.dtype)
        events["t"] += file["t_offset"][()]
    return events


def dat_records(t, x, y, p):
    return np.column_stack([t, p.astype(int) << 28 | y.astype(int) << 14 | x]).astype("<u4").tobytes()


def make_files(clip, folder, repeats=4):
    t = np.concatenate([clip.t - clip.t[0] + 100_000 * turn for turn in range(repeats)])
    x, y, p = (np.tile(column, repeats).astype(np.int64) for column in (clip.x, clip.y, clip.p))
    events = np.rec.fromarrays([t, x, y, p], dtype=faery.EVENTS_DTYPE).view(np.ndarray)
    for name, version in (("evt3.raw", "evt3"), ("a.dat", "dat2"), ("a.aedat4", None)):
        faery.events_stream_from_array(events, VGA).to_file(folder / name, version=version)
    davis = np.column_stack([y << 22 | x << 12 | p << 11, t]).astype(">u4")
    (folder / "2.aedat").write_bytes(b"#!AER-DAT2.0\r\n# AEChip: Davis640\r\n" + davis.tobytes())
    with (folder / "3.aedat").open("wb") as file:
        file.write(b"#!AER-DAT3.1\r\n#Source 1: DAVIS640\r\n#!END-HEADER\r\n")
        words = np.column_stack([x << 17 | y << 2 | p << 1 | 1, t]).astype("<u4")
        for packet in np.array_split(words, len(t) // 1000):
            file.write(struct.pack("<HH6I", 1, 1, 8, 4, 0, *[len(packet)] * 3) + packet.tobytes())
    columns = {"t": t.astype("u4"), "x": x.astype("u2"), "y": y.astype("u2"), "p": p.astype("u1")}
    with h5py.File(folder / "a.h5", "w") as file:
        for name, column in columns.items():
            file.create_dataset(f"events/{name}", data=column, **hdf5plugin.Blosc("zstd", 1))
        file["t_offset"] = 10**9
    np.savez(folder / "a.npz", **columns)
    pd.DataFrame(columns).to_parquet(folder / "a.parquet")
    pd.DataFrame(columns)[: len(clip)].to_csv(folder / "a.csv", index=False)


def cases(samples, made, digits, gestures, davis):
    """(name, files, evsynth's options, peers). tonic is to be beaten twice over where the parser is ours."""
    real, vga = samples / "formats", {"sensor": VGA}
    events_txt = faery.CsvProperties(False, b" ", 0, 1, 2, 3, 1e6, b"1", b"0", False)
    aedat4 = {"faery": with_faery(), "tonic": tonic.io.read_aedat4}
    aedat2 = {"tonic ×2": tonic_aedat(2.0, (12, 0x3FF), (22, 0x1FF), (11, 1))}
    aedat3 = {"tonic ×2": tonic_aedat(3.1, (17, 0x1FFF), (2, 0x1FFF), (1, 1))}
    evt2, evt3, dat = (
        {"faery": with_faery(), "expelliarmus": with_expelliarmus(kind)} for kind in ("evt2", "evt3", "dat")
    )
    return [
        (
            "N-MNIST",
            sorted(digits.rglob("*.bin")),
            {},
            {"tonic ×2": lambda path: tonic.io.read_mnist_file(path, TONIC)},
        ),
        ("AEDAT 2.0", [real / "moving-dot-1-pixel.aedat"], {"sensor": (346, 260)}, aedat2),
        ("AEDAT 2.0, made", [made / "2.aedat"], {}, aedat2),
        ("AEDAT 3.1, made", [made / "3.aedat"], {}, aedat3),
        ("AEDAT 4", [real / "sample.aedat4"], {}, aedat4),
        ("AEDAT 4, made", [made / "a.aedat4"], {}, aedat4),
        ("EVT 2", [real / "evt2.raw"], vga, evt2),
        ("EVT 3, made", [made / "evt3.raw"], {}, evt3),
        (
            ".dat, N-CARS",
            [real / "sample_ncars.dat"],
            {"sensor": (120, 100)},
            {"expelliarmus": dat["expelliarmus"]},
        ),
        (".dat, made", [made / "a.dat"], {}, dat),
        (
            "events.txt",
            sorted(davis.rglob("events.txt")),
            {"sensor": (240, 180)},
            {"faery": with_faery(file_type="csv", csv_properties=events_txt)},
        ),
        ("CSV, made", [made / "a.csv"], vga | {"time_unit": "us"}, {"faery": with_faery()}),
        (
            ".npy, gestures",
            sorted(gestures.rglob("*.npy")),
            {"sensor": (128, 128), "time_unit": "ms"},
            {"tonic": tonic_gesture},
        ),
        ("HDF5, made", [made / "a.h5"], vga, {"tonic": tonic_dsec}),
        (".npz, made", [made / "a.npz"], vga, {"numpy (no target)": lambda path: dict(np.load(path))}),
        ("Parquet, made", [made / "a.parquet"], vga, {"pandas (no target)": pd.read_parquet}),
    ]


def compare(name, paths, options, peers):
    ours = seconds(lambda path: evsynth.read(path, **options), paths)
    count = sum(len(evsynth.read(path, **options)) for path in paths)
    line = f"{name:17}{count:>10,} events  evsynth {ours * 1e3:7.2f} ms"
    for peer, read in peers.items():
        theirs = seconds(read, paths)
        target = "" if "(" in peer else f", target {2 if '×2' in peer else 1}×"
        line += f" | {peer.removesuffix(' ×2')} {theirs * 1e3:.2f} ms: {theirs / ours:.2f}×{target}"
    print(line, flush=True)


def convert_memory(clip, folder, events):
    """A `.dat` file in order, then the same with one last event that sends it through the sort on disk."""
    path = folder / "long.dat"
    with path.open("wb") as file:
        file.write(b"% Version 2\n% Width 640\n% Height 480\n\x0c\x08")
        for turn, done in enumerate(range(0, events, len(clip))):
            part = clip.select(slice(events - done))
            file.write(dat_records(part.t - part.t[0] + 100_000 * turn, part.x, part.y, part.p))
    # A child starts with its parent's peak, so a small process stands between.
    watch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "use = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(use.ru_maxrss, use.ru_utime + use.ru_stime)"
    )
    command = [
        Path(sys.executable).with_name("evsynth"),
        "convert",
        path,
        "-o",
        folder / "long.parquet",
        "--force",
    ]
    for order in ("in order", "out of order"):
        kib, cpu = map(float, subprocess.check_output([sys.executable, "-c", watch, *command]).split())
        print(
            f"convert, {events:,} events {order}: {kib / 1024:.0f} MiB, target 1024; {cpu:.1f} s", flush=True
        )
        with path.open("ab") as file:
            file.write(bytes(8))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--events", type=int, default=100_000_000, help="for convert; 0 leaves it out")
    events = parser.parse_args().events
    if "EVSYNTH_SAMPLES" not in os.environ:
        parser.error("set EVSYNTH_SAMPLES to the folder of real recordings")
    samples = Path(os.environ["EVSYNTH_SAMPLES"])
    clip = evsynth.read(samples / "formats/evt2.raw", sensor=VGA)
    with (
        tempfile.TemporaryDirectory() as folder,
        unpacked(samples / "n-mnist-sample.zip", made := Path(folder)) as digits,
        unpacked(samples / "dvs-gesture-sample.tar.gz", made) as gestures,
        unpacked(samples / "davis240c-sample.zip", made) as davis,
    ):
        make_files(clip, made)
        for name, paths, options, peers in cases(samples, made, digits, gestures, davis):
            compare(name, list(map(str, paths)), options, peers)
            if name == "N-MNIST":  # So small that making a Path of a str shows. Sources pass a Path.
                compare("N-MNIST, by Path", paths, options, peers)
        if events:
            convert_memory(clip, made, events)


if __name__ == "__main__":
    main()
