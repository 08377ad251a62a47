"""Size on disk, random access, previews and the browser's start, on datasets of 10,000 real clips.

EVSYNTH_SAMPLES=FOLDER python benchmarks/datasets.py

The sample recordings are repeated to fill each dataset; gestures are cut into clips of 2 s. The files are
in the page cache. The peer is tonic's DVS Gesture layout: a .npy file of float64 a clip.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import sync_playwright

import evsynth
from evsynth.events.clip import Clip
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.report.publish import write_report
from evsynth.report.server import Browser

PLAYING = """() => [...document.querySelectorAll("#grid canvas")].slice(0, 16)
  .filter((canvas) => players.get(canvas)?.frame > 0).length === 16 && performance.now()"""


def recordings(samples: Path, scratch: Path) -> dict[str, list[Clip]]:
    shutil.unpack_archive(samples / "n-mnist-sample.zip", scratch)
    shutil.unpack_archive(samples / "dvs-gesture-sample.tar.gz", scratch, filter="data")
    gestures = [
        evsynth.read(path, sensor="128x128", time_unit="ms") for path in sorted(scratch.rglob("*.npy"))
    ]
    return {
        "digits": [evsynth.read(path) for path in sorted(scratch.rglob("*.bin"))],
        "gestures": [clip.window(500_000, 2_000_000) for clip in gestures],
    }


def seconds(work: Callable[[Any], object], inputs: Iterable) -> np.ndarray:
    times = []
    for value in inputs:
        start = time.perf_counter()
        work(value)
        times.append(time.perf_counter() - start)
    return np.array(times)


def size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


def first_clips(folder: Path) -> tuple[float, float]:
    """Seconds from asking for the page until 16 clips have moved on a frame: from disk, and served."""
    with sync_playwright() as playwright, Browser(Dataset(folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )

        def visit(url: str) -> float:
            with chromium.new_page() as page:
                page.goto(url)
                return page.wait_for_function(PLAYING).json_value() / 1000

        disk, served = (
            np.median([visit(url) for _ in range(3)]) for url in (f"{folder.as_uri()}/index.html", server.url)
        )
        server.shutdown()
    return float(disk), float(served)


def measure(folder: Path, clips: list[Clip], count: int) -> None:
    rng = np.random.default_rng(0)
    rows = (
        Row(label=i % 10, split="train", prompt=f"wording {i % 360}", seed=int(seed), confidence=score)
        for i, (seed, score) in enumerate(
            zip(rng.integers(2**62, size=count), rng.random(count), strict=True)
        )
    )
    write_dataset(folder, zip(cycle(clips), rows), list("0123456789"), {})
    bare = size(folder.rglob("*"))
    [reporting] = seconds(write_report, [folder])
    whole = size(folder.rglob("*"))
    opened = evsynth.open(folder)
    events = sum(row["n_events"] for row in opened.rows)
    length = sum(row["duration_us"] for row in opened.rows) / 1e6
    ours = 1000 * seconds(opened.__getitem__, rng.integers(count, size=500))

    floats = [folder.parent / f"{folder.name}-{i}.npy" for i in range(len(clips))]
    for path, clip in zip(floats, clips, strict=True):
        np.save(path, np.column_stack([clip.x, clip.y, clip.p, clip.t / 1000]))
    peer = 1000 * np.median(seconds(np.load, islice(cycle(floats), 500)))
    disk, served = first_clips(folder)

    print(f"{folder.name}: {count:,} clips, {events:,} events, {length:,.0f} s")
    print(f"  bytes an event      {bare / events:.2f}, {whole / events:.2f} with previews", end="")
    print(f" (target 3; tonic's files {size(floats) / sum(map(len, clips)):.1f})")
    print(f"  a random clip       median {np.median(ours):.1f} ms, 99th percentile", end="")
    print(f" {np.percentile(ours, 99):.1f} ms (target 10; np.load of tonic's file {peer:.1f})")
    print(f"  previews add        {whole / bare - 1:.1%} of the size (target 10%)")
    print(
        f"  previews take       {reporting:.1f} s (target 10% of the build, if over {10 * reporting:.0f} s)"
    )
    print(f"  first clips playing {disk:.2f} s from disk, {served:.2f} s served (target 2)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clips", type=int, default=10_000)
    count = parser.parse_args().clips
    if "EVSYNTH_SAMPLES" not in os.environ:
        parser.error("set EVSYNTH_SAMPLES to the folder of sample recordings")
    with tempfile.TemporaryDirectory() as scratch:
        for name, clips in recordings(Path(os.environ["EVSYNTH_SAMPLES"]), Path(scratch)).items():
            measure(Path(scratch) / name, clips, count)
    command = [Path(sys.executable).parent / "evsynth", "--help"]
    times = seconds(lambda _: subprocess.run(command, check=True, capture_output=True), range(9))
    print(f"evsynth --help        {np.median(times):.2f} s (target 0.3)")


if __name__ == "__main__":
    main()
