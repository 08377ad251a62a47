"""How well cleaning tells signal from noise, beside its peers and its targets. Prints Markdown tables.

    EVSYNTH_SAMPLES=… python benchmarks/cleaning.py

The peers need `pip install tonic dv-processing`. Nothing here depends on the machine's speed.
"""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from shutil import unpack_archive

import numpy as np
import pandas as pd
from cleaning_peers import SETTINGS, auc, best_aucs, check

from evsynth.camera.pixel import PixelModel
from evsynth.cleaning import judge, trace
from evsynth.cleaning.windows import framed
from evsynth.events.clip import Clip, Sensor
from evsynth.formats.recordings import read
from evsynth.simulation.pixel import Marked, add_noise, record
from evsynth.simulation.scenes import SCENES

SEED = 2024
ONSET_US = 10_000
# Sensors and lengths in ms. The pen is out of sight after 0.3 s.
VIEWS = [(Sensor(34, 34), 1000), (Sensor(128, 128), 500), (Sensor(128, 128), 500), (Sensor(346, 260), 200)]


def simulate(scene: str, sensor: Sensor, ms: int, hz: float, seed: int, start: float = 0) -> Marked:
    """Noise of `hz` in all, a tenth of a hertz of it leak, and hot pixels besides."""
    rng = np.random.default_rng([SEED, list(SCENES).index(scene), seed])
    model = PixelModel(shot_hz=hz - 0.1) if hz else PixelModel().without_noise()
    times = start + np.arange(1 + (min(ms, 300) if scene == "pen" else ms)) * 1e-3
    return record(SCENES[scene](sensor, times, rng), 1000, model, rng)


def simulated() -> Iterator[tuple[str, int, Marked]]:
    for scene in SCENES:
        for hz in (0, 1, 5, 10):
            for seed, (sensor, ms) in enumerate(VIEWS):
                yield scene, hz, simulate(scene, sensor, ms, hz, seed)
    for hz in (0, 5):
        yield "shapes, 1280×720", hz, simulate("shapes", Sensor(1280, 720), 80, hz, 0)


def real_clips() -> dict[str, list[Clip]]:
    """Every third gesture clip was looked at while the method was designed, and is left out."""
    with tempfile.TemporaryDirectory() as scratch:
        for archive in ("dvs-gesture-sample.tar.gz", "davis240c-sample.zip"):
            unpack_archive(Path(os.environ["EVSYNTH_SAMPLES"], archive), scratch)
        gestures = [path for k, path in enumerate(sorted(Path(scratch).rglob("*.npy"))) if k % 3]
        return {
            "gestures": [
                read(path, sensor="128x128", time_unit="ms").window(0, 2_000_000) for path in gestures
            ],
            "DAVIS": [
                clip.window(int(clip.t[0]), clip.duration_us - int(clip.t[0]))
                for clip in (
                    read(path, sensor="240x180") for path in sorted(Path(scratch).rglob("events.txt"))
                )
            ],
        }


def real() -> Iterator[tuple[str, int, Marked]]:
    rng = np.random.default_rng(SEED)
    for name, clips in real_clips().items():
        for hz in (1, 5, 10):
            for clip in clips:
                yield name, hz, add_noise(clip, hz, rng)


def score(clip: Clip, noise: np.ndarray, with_paper: bool) -> dict[str, float]:
    signal, margin = judge(clip)
    row = {"kept": signal[~noise].mean()}
    if noise.any():
        row |= {"dropped": 1 - signal[noise].mean(), "trace": auc(margin, noise), "No cleaning": 0.5}
        row["dropped if 0.95 is kept"] = (margin[noise] < np.quantile(margin[~noise], 0.05)).mean()
        row |= best_aucs(clip, noise)
        row["best peer"] = max(row[name] for name in SETTINGS)
        if with_paper:
            row["paper"] = auc(judge(clip, "paper").score, noise)
    return row


def cut_errors(recordings: list[Marked]) -> dict[str, int]:
    """Wrong labels of the cut, and of thresholds on its unary term that are chosen with the truth in hand."""

    def fewest(unary: np.ndarray, noise: np.ndarray) -> int:
        return int(noise.sum() + min(np.cumsum(np.where(noise[np.argsort(unary)], -1, 1)).min(), 0))

    unaries = [trace.graph(framed(clip.t, clip.x, clip.y, clip.p))[0] for clip, _ in recordings]
    noises = [noise for _, noise in recordings]
    return {
        "cut": sum(int((judge(clip).signal == noise).sum()) for clip, noise in recordings),
        "best threshold": fewest(np.concatenate(unaries), np.concatenate(noises)),
        "best for each clip": sum(map(fewest, unaries, noises)),
    }


def onset(scene: str, seed: int) -> dict[str, float]:
    """A still scene starts to move at full speed. The share of signal kept in its first moments, at 5 Hz."""
    rng, still = np.random.default_rng([SEED, 9, seed]), 200
    times = 0.1 + np.maximum(np.arange(-still, 151), 0) * 1e-3
    clip, noise = record(SCENES[scene](Sensor(128, 128), times, rng), 1000, PixelModel(shot_hz=4.9), rng)
    early = ~noise & (clip.t < still * 1000 + ONSET_US)
    row = {}
    for method in ("trace", "paper"):
        signal = judge(clip, method).signal
        row |= {f"{method}, onset": signal[early].mean(), f"{method}, later": signal[~noise & ~early].mean()}
    return row


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n")
    rows = [[*table.index.names, *table.columns], ["---"] * (table.index.nlevels + table.shape[1])]
    rows += table.round(3).reset_index().astype(object).to_numpy().tolist()
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("|", " | ".join("" if cell == "nan" else cell for cell in cells), "|")


def tabulate(inputs: list[tuple[str, int, Marked]]) -> pd.DataFrame:
    rows = [{"input": name, "Hz": hz} | score(*recording, hz == 5) for name, hz, recording in inputs]
    return pd.DataFrame(rows).groupby(["input", "Hz"], sort=False).mean()


def main() -> None:
    inputs = list(simulated())
    check(simulate("shapes", Sensor(128, 128), 200, 5, 0).clip)
    table, methods = tabulate(inputs), ["No cleaning", *SETTINGS, "paper", "trace"]
    noisy = table.drop(0, level="Hz")
    noisy.loc[("all", ""), :] = noisy.drop(columns="paper").mean()
    ratio = (1 - noisy["trace"]) / (1 - noisy["best peer"])
    show(
        "1 − AUC on simulated clips. Target: a ratio of 0.333 or less.",
        (1 - noisy[methods]).assign(ratio=ratio),
    )

    defaults = table.xs(5, level="Hz")[["kept", "dropped", "dropped if 0.95 is kept"]]
    defaults["kept with no noise"] = table.xs(0, level="Hz")["kept"]
    defaults["its worst clip"] = (
        pd.DataFrame(
            [{"input": name, "kept": judge(clip).signal.mean()} for name, hz, (clip, _) in inputs if not hz]
        )
        .groupby("input")["kept"]
        .min()
    )
    show("At the defaults and 5 Hz. Targets: 0.95, 0.95 and 0.98.", defaults)

    groups = {name: [r for scene, hz, r in inputs if hz and scene == name] for name in SCENES}
    groups["all"] = [recording for group in groups.values() for recording in group]
    errors = pd.DataFrame({name: cut_errors(group) for name, group in groups.items()}).T
    show("Wrong labels at 1, 5 and 10 Hz. Target: the cut has fewer.", errors.rename_axis("input"))

    onsets = {scene: pd.DataFrame([onset(scene, seed) for seed in range(2)]).mean() for scene in SCENES}
    show(
        f"Signal kept in a motion's first {ONSET_US // 1000} ms.", pd.DataFrame(onsets).T.rename_axis("input")
    )

    table = tabulate(list(real()))
    lead = table["trace"] - table["best peer"]
    show(
        "AUC on real clips with noise added. Target: a lead of 0.04 or more.",
        table[methods].assign(lead=lead),
    )


if __name__ == "__main__":
    main()
