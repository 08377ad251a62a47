"""For paper.py: pictures like the paper's figures 5, 6 and 7."""

import numpy as np
from matplotlib.figure import Figure

from evsynth.events.frames import to_frames
from evsynth.events.patches import active_patches

SHOWN_EVENTS, PATH_POINTS = 6000, 50
CIRCLE = "right arm counter-clockwise"


def draw_figures(folder, datasets, shares):
    """`datasets` have the same classes. `shares` holds the accuracy of each set of clips, by group."""
    classes = datasets["source"].classes

    def first(dataset, name):
        return dataset.clip(next(row for row in dataset.split("train") if row.class_name == name))

    figure = Figure((1.3 * len(classes), 1.45 * len(datasets)), layout="constrained")
    grid = figure.subplots(len(datasets), len(classes), squeeze=False)
    for row, (title, dataset) in zip(grid, datasets.items(), strict=True):
        for axes, name in zip(row, classes, strict=True):
            clip = first(dataset, name)
            on = to_frames(clip, clip.duration_us)[0, 1]
            axes.imshow(on, "magma", vmax=max(np.quantile(on, 0.995), 1))
            axes.set(xticks=[], yticks=[])
            if title == "source":
                axes.set_title(name.replace(" c", "\nc", 1) if len(name) > 16 else name, size=8)
        row[0].set_ylabel(title)
    figure.savefig(folder / "figure-5.png", dpi=80)

    figure = Figure((4 * len(datasets), 3.6), layout="constrained")
    for number, (title, dataset) in enumerate(datasets.items()):
        clip = active_patches(first(dataset, CIRCLE if CIRCLE in classes else classes[0]))
        axes = figure.add_subplot(1, len(datasets), number + 1, projection="3d", title=title, xlabel="s")
        shown = clip.select(slice(None, None, len(clip) // SHOWN_EVENTS + 1))
        for p, colours in enumerate(["winter", "autumn"]):
            own = shown.select(shown.p == p)
            axes.scatter(own.t / 1e6, own.x, own.y, c=own.t, cmap=colours, s=0.5, alpha=0.4)
        step = clip.t * PATH_POINTS // clip.duration_us
        counts = np.bincount(step)
        path = (
            np.bincount(step, axis)[counts > 0] / counts[counts > 0]
            for axis in (clip.t / 1e6, clip.x, clip.y)
        )
        axes.plot(*path, color="black", zorder=10)
        axes.set(ylim=(0, clip.sensor.width), zlim=(clip.sensor.height, 0))
    figure.savefig(folder / "figure-6.png", dpi=80)

    if groups := list(shares["default"]):
        figure = Figure((7, 3), layout="constrained")
        axes = figure.subplots()
        for number, (title, own) in enumerate(shares.items()):
            axes.bar(np.arange(len(groups)) + number / 4, list(own.values()), 0.25, label=title)
        axes.set(xticks=np.arange(len(groups)) + 0.25, xticklabels=groups, ylabel="recognised, %")
        figure.legend(loc="outside upper center", ncols=len(shares))
        figure.savefig(folder / "figure-7.png", dpi=80)
