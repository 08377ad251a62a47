"""How fast cleaning is, beside its peers and its targets. Run it on a quiet machine with two cores.

    python benchmarks/cleaning_speed.py [millions of events in the file, 100 by default]

The peers need the `bench` extra. Memory is read as Linux reports it.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import dv_processing as dv
import numpy as np
import tonic
from cleaning import simulate
from cleaning_peers import dv_store
from commands import cost

from evsynth.cleaning import judge
from evsynth.events.clip import Clip, Sensor
from evsynth.formats.recordings import write_table


def repeats(clip: Clip, events: float) -> Iterator[Clip]:
    for k in range(int(np.ceil(events / len(clip)))):
        yield replace(clip, t=clip.t + k * clip.duration_us, duration_us=(k + 1) * clip.duration_us)


def lengthened(clip: Clip, events: float) -> Clip:
    parts = list(repeats(clip, events))
    return replace(
        parts[-1], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in "txyp"}
    )


def rate(work: Callable[[], object], events: int) -> float:
    """Millions of events a second, in the better of two runs. The first also compiles."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return events / min(seconds) / 1e6


def main(millions: float = 100) -> None:
    print("Arrays in and mask out, in millions of events a second (target: 5), with 5 Hz of noise")
    inputs = {
        f"{scene}, {sensor}": simulate(scene, sensor, ms, 5, 1).clip
        for scene, sensor, ms in (
            ("shapes", Sensor(128, 128), 1500),
            ("camera", Sensor(346, 260), 400),
            ("shapes", Sensor(1280, 720), 100),
        )
    }
    ours = []
    for name, clip in inputs.items():
        long = lengthened(clip, 10e6)
        ours.append(rate(lambda long=long: judge(long), len(long)))
        print(f"  trace, {name}: {ours[-1]:.2f}")

    print("Others, on the first input")
    clip = next(iter(inputs.values()))
    long = lengthened(clip, 5e5)
    events, store = clip.events, dv_store(long)

    def fast_decay() -> None:
        peer = dv.noise.FastDecayNoiseFilter(clip.sensor)
        peer.accept(store)
        peer.generateEvents()

    for name, speed, target in (
        ("paper", rate(lambda: judge(long, "paper"), len(long)), "100"),
        ("tonic", rate(lambda: tonic.transforms.Denoise(10_000)(events), len(clip)), "10"),
        ("FastDecay, on its own container", rate(fast_decay, len(long)), "none"),
    ):
        print(f"  {name}: {speed:.3f}; trace is {ours[0] / speed:.2f}× that (target: {target})")

    with tempfile.TemporaryDirectory() as scratch:
        source, total = Path(scratch, "in.parquet"), 0
        with write_table(source, clip.sensor) as write:
            for part in repeats(lengthened(clip, 1e6), millions * 1e6):
                write(part)
                total += len(part)
        seconds, mib = cost("evsynth", "denoise", source, "-o", "out.parquet", cwd=scratch)
    print(f"Parquet to Parquet, {total / 1e6:.0f} M events, as a new process")
    print(f"  {total / seconds / 1e6:.2f} M a second (target: 3), in {mib / 1024:.2f} GiB (target: 2)")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
