"""Each command and Python call, on a small and a large input, beside a baseline for the large one.

    python benchmarks/speed.py [--clips 300]

The inputs are generated gestures of 6 s: one clip, and many. As recordings, they are played end to end. A
command's time includes its start-up; a call's is that of its second run. A baseline is the least that plain
libraries do for the job, or the length of the clips.
"""

import argparse
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from commands import cost, header, row

import evsynth
from evsynth.events.clip import joined
from evsynth.formats.dataset import Dataset

PROMPTS = ["a woman rolls her forearms quickly", "big circles with the right arm, clockwise"]
SECONDS, RECORDED_CLIPS, FILMED_CLIPS = 6, 100, 20
READ_ALL = "import pandas, pathlib; [pandas.read_parquet(f) for f in pathlib.Path('many/events').iterdir()]"
TO_PARQUET = "import numpy, pandas; pandas.DataFrame(numpy.load('many.npy')).to_parquet('plain.parquet')"


def called(work):
    work()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def show(title, small, large, baseline, seconds):
    row(
        title,
        *(f"{own:.3g} s" for own in (small, large)),
        f"{baseline}: {seconds:.4g} s",
        f"{seconds / large:.2g}",
    )


def commands(folder, clips):
    def seconds(*command):
        shutil.rmtree(folder / "out", ignore_errors=True)
        return cost(*command, cwd=folder).seconds

    def both(*command, sizes=("one", "many")):
        return [seconds("evsynth", *(word.format(size) for word in command)) for size in sizes]

    header("Command", "Small", "Large", "Baseline", "Baseline over large")
    one = seconds("evsynth", "generate", PROMPTS[0], "-o", "one")
    many = seconds("evsynth", "generate", *PROMPTS, "-n", clips // 2, "-o", "many")
    show(f"generate, {clips} clips", one, many, "real time", clips * SECONDS)
    seconds("evsynth", "generate", *PROMPTS, "-n", FILMED_CLIPS // 2, "-o", "some")
    reading = "pandas reads it", seconds(sys.executable, "-c", READ_ALL)
    show("verify", *both("verify", "{}"), *reading)
    for form in ("tonic", "spikingjelly", "aedat4", "hdf5", "csv"):
        show(f"export --to {form}", *both("export", "{}", "--to", form, "-o", "out"), *reading)
    for form in ("mp4", "gif"):
        times = both("export", "{}", "--to", form, "-o", "out", sizes=("one", "some"))
        show(f"export --to {form}, {FILMED_CLIPS} clips", *times, "real time", FILMED_CLIPS * SECONDS)

    for size in ("one", "many"):
        dataset = Dataset(folder / size)
        recording = joined([dataset.clip(own) for own in dataset.rows[:RECORDED_CLIPS]])
        np.save(folder / f"{size}.npy", recording.events)
    options = "{}.npy", "--sensor", "128x128", "--time-unit", "us", "-o", "out.parquet", "--force"
    events = f"{len(recording) / 1e6:.0f} million events"
    writing = "pandas writes it", seconds(sys.executable, "-c", TO_PARQUET)
    show(f"convert, {events}", *both("convert", *options), *writing)
    show("denoise", *both("denoise", *options), "real time", recording.duration_us / 1e6)
    start = "Python starts", seconds(sys.executable, "-c", "")
    show("--help, and init", seconds("evsynth", "--help"), seconds("evsynth", "init", "workspace"), *start)


def calls(folder):
    header("Call", "Small", "Large", "Baseline", "Baseline over large")
    times = (called(partial(evsynth.generate, PROMPTS[0], n)) for n in (1, FILMED_CLIPS * 2))
    show(f"generate, {FILMED_CLIPS * 2} clips", *times, "real time", FILMED_CLIPS * 2 * SECONDS)
    reads = [
        partial(evsynth.read, folder / f"{size}.npy", sensor="128x128", time_unit="us")
        for size in ("one", "many")
    ]
    show("read", *map(called, reads), "numpy.load", called(lambda: np.load(folder / "many.npy")))
    clips = [read() for read in reads]
    times = (called(partial(evsynth.denoise, clip)) for clip in clips)
    show("denoise", *times, "real time", clips[1].duration_us / 1e6)
    times = (
        called(lambda size=size: sum(1 for _ in evsynth.open(folder / size))) for size in ("one", "many")
    )
    plain = called(lambda: [pq.read_table(path).num_rows for path in (folder / "many/events").iterdir()])
    show("open, and every clip", *times, "pyarrow reads it", plain)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clips", type=int, default=300)
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch), parser.parse_args().clips)
        calls(Path(scratch))
