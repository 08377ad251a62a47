"""Draw the pictures of docs/cleaning.md, and print the numbers behind the paper's figure 4.

EVSYNTH_SAMPLES=… python benchmarks/cleaning_figures.py
"""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from cleaning import real_clips, simulate

from evsynth.cleaning import judge, paper
from evsynth.cleaning.cut import cut
from evsynth.events.clip import Sensor
from evsynth.simulation.pixel import add_noise

IMAGES = Path(__file__).parents[1] / "docs" / "images"
SENSOR = Sensor(128, 128)


def figure_4() -> None:
    pen, rng = simulate("pen", SENSOR, 300, 0, 1).clip, np.random.default_rng(4)
    shares, results = [0, 10, 20, 40, 60, 80, 100], {}
    for share in shares:
        clip, noise = add_noise(pen, share / 100 * len(pen) / np.prod(SENSOR) / (pen.duration_us * 1e-6), rng)
        before = paper.predecessors(clip)
        c = paper.characteristic_values(clip.t, before)
        kept = {f"paper, κ = {k}": cut(*paper.weights(before, c, k)).signal for k in (1, 10, 100, 1000)}
        for name, signal in (kept | {"trace": judge(clip).signal}).items():
            results.setdefault(name, []).append(
                (100 - 100 * noise[signal].mean(), 100 - 100 * signal[~noise].mean())
            )
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for k, title in enumerate(("Precision (%)", "Signal events missed (%)")):
        for name, points in results.items():
            axes[k].plot(shares, np.array(points)[:, k], "ko-" if name == "trace" else ".-", label=name, ms=4)
        axes[k].set(title=title, xlabel="Noise added, as % of the pen's events")
        axes[k].grid(alpha=0.3)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(IMAGES / "cleaning-figure-4.png", dpi=100)
    for name, points in results.items():
        print(name, np.round(points, 2).tolist())


def kept_and_dropped() -> None:
    views = {
        f"Simulated {scene}, 5 Hz": (simulate(scene, SENSOR, 500, 5, 1).clip, 30)
        for scene in ("shapes", "camera")
    }
    gesture = real_clips()["gestures"][1]
    views["Real gesture"] = gesture, 150
    views["The same, 5 Hz added"] = add_noise(gesture, 5, np.random.default_rng(0)).clip, 50
    figure, axes = plt.subplots(3, len(views), figsize=(9, 6.9), layout="constrained")
    for column, (title, (clip, ms)) in zip(axes.T, views.items(), strict=True):
        signal, shown = judge(clip).signal, np.abs(clip.t - clip.duration_us // 2) < ms * 500
        for panel, mask in zip(column, (shown, shown & signal, shown & ~signal), strict=True):
            picture = np.zeros(clip.sensor[::-1])
            picture[clip.y[mask], clip.x[mask]] = 2 * clip.p[mask] - 1
            panel.imshow(picture, cmap="RdBu", vmin=-1.2, vmax=1.2, interpolation="nearest")
            panel.set(xticks=[], yticks=[])
        column[0].set_title(f"{title} ({ms} ms)", fontsize=9)
    for panel, label in zip(axes[:, 0], ("Input", "Kept", "Dropped"), strict=True):
        panel.set_ylabel(label)
    figure.savefig(IMAGES / "cleaning-kept-and-dropped.png", dpi=100)


if __name__ == "__main__":
    figure_4()
    kept_and_dropped()
