"""Do a few real clips plus generated ones beat the real clips alone?

    EVSYNTH_SAMPLES=FOLDER python benchmarks/usefulness.py digits|gestures OUT

A draw of a few clips a class goes through a `folder` build, which sees nothing else. Fresh classifiers then
learn, for as many steps each, from (a) the drawn clips, (b) those with strong augmentation, (c) the generated
clips and (d) both, half of each batch each, with that augmentation. Every fourth clip of a class is never
drawn: `--part choose` scores on those, to choose methods and settings by. The default scores on the clips
that are neither those nor drawn.
"""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from builds import curate, dotted, new_workspace, results, run, spread, table
from judges import JUDGES
from likeness import coverage, distances

from evsynth.formats.dataset import REJECTED, Dataset, write_dataset
from evsynth.formats.recordings import stream
from evsynth.formats.rows import Row
from evsynth.motion.gestures import read_gestures
from evsynth.quality.classifier_training import train_classifier
from evsynth.scene.studio import shoot
from evsynth.sections import merged
from evsynth.sources.cutting import prepared
from evsynth.sources.dvs_gesture import SENSOR
from evsynth.sources.unpacking import opened
from evsynth.training.loop import Run
from evsynth.training.settings import Augmentation
from evsynth.workspace.params import parse_assignment

STYLES = Path(__file__).with_name("styles.yaml")
PLAIN = Augmentation(dropped=0.0).scaled(0)
SIZES = {"digits": [10, 40, 5], "gestures": [10]}
BUILD = {
    "digits": {},
    "gestures": {"diffusion.steps": 700, "diffusion.latents": 8000, "dataset.clips_per_class": 32},
}


def lay_out_digits(folder):
    with opened(Path(os.environ["EVSYNTH_SAMPLES"], "n-mnist-sample.zip"), folder) as [unpacked]:
        for path in unpacked.rglob("*.bin"):
            (folder / path.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(path, folder / path.parent.name / f"{path.parents[1].name}-{path.name}")


def lay_out_gestures(folder):
    """Simulated, each by a new performer, and with a sensor's noise."""
    for name, gesture in read_gestures(STYLES).items():
        (folder / name).mkdir(exist_ok=True)
        for number in range(48):
            rng = np.random.default_rng([*name.encode(), number])
            clip = shoot(gesture, {}, SENSOR, 2_000_000, rng, noise=True)
            np.savez(
                folder / name / f"{number:02d}", t=clip.t, x=clip.x, y=clip.y, p=clip.p, **SENSOR._asdict()
            )


def divided(recordings, size, draw):
    """The files that are drawn, those to choose by, and those to score on."""
    rng, parts = np.random.default_rng(100 + draw), {"drawn": [], "choose": [], "score": []}
    for folder in sorted(path for path in recordings.iterdir() if path.is_dir()):
        files = sorted(folder.iterdir())
        rest = [files[n] for n in rng.permutation([n for n in range(len(files)) if n % 4 != 3])]
        for name, own in [("drawn", rest[:size]), ("choose", files[3::4]), ("score", rest[size:])]:
            parts[name] += own
    return parts


def build(folder, recordings, size, draw, values):
    for path in divided(recordings, size, draw)["drawn"]:
        target = folder.with_name(f"{folder.name}-drawn") / path.relative_to(recordings)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
    source = {"name": "folder", "data": str(target.parents[1])}
    workspace = new_workspace(folder, "default", merged({"source": source, "seed": draw}, values))
    curate(workspace)
    run(workspace, "ingest", "train-autoencoder", "train-diffusion", "train-classifier", "synthesize")
    real, generated = Dataset(workspace.real), Dataset(workspace.synthesis)
    clips = ((real.clip(row), Row(label=row.label, split="train")) for row in real.rows)
    write_dataset(folder / "drawn", clips, real.classes, {})
    refused = pq.read_table(generated.path(REJECTED))["copy_distance"].to_numpy()
    return {
        "copies before": float((refused < 1).sum() / (len(refused) + len(generated))),
        "copies after": sum(row.copy_distance < 1 for row in generated.rows),
    }


def score(folder, kind, recordings, size, draw, part):
    real, generated = Dataset(folder.parent / "drawn"), Dataset(folder.parent / "data/synthesis")
    ours, theirs = ([own.clip(row) for row in own.rows] for own in (generated, real))
    files = divided(recordings, size, draw)[part]
    unseen = [prepared(stream(path), ours[0].sensor) for path in files]
    covered, by_real = coverage(ours, unseen)
    scores = {"clips": len(files), "coverage": covered / by_real} | distances(ours, theirs)
    for name, (network, training, strong) in JUDGES[kind].items():
        arms = {
            "a": ([real], PLAIN),
            "b": ([real], strong),
            "c": ([generated], PLAIN),
            "d": ([real, generated], strong),
        }
        for arm, (datasets, augmentation) in arms.items():
            torch.manual_seed(draw)
            classifier = network(training.network, ours[0].sensor, real.classes)
            train_classifier(
                classifier, datasets, training, augmentation, Run(draw, folder / f"{name}-{arm}")
            )
            wrong = [
                classifier.recognise(c) != path.parent.name for c, path in zip(unseen, files, strict=True)
            ]
            scores[f"{name} {arm}"] = 100 * np.mean(wrong)
    return scores


def report(by_size, classifiers):
    errors, likeness = [], []
    for size, draws in by_size:
        of = {key: np.array([draw[key] for draw in draws]) for key in draws[0]}
        for name in classifiers:
            ratio = of[f"{name} d"].sum() / max(of[f"{name} b"].sum(), 1e-9)
            arms = (spread(of[f"{name} {arm}"]) for arm in "abcd")
            errors.append([name, size, *arms, f"{ratio:.2f}", of["clips"][0]])
        copies = spread(100 * of["copies before"]), of["copies after"].sum()
        apart = (spread(of[key]) for key in ("rate", "noise", "intervals"))
        likeness.append([size, *copies, spread(100 * of["coverage"], ".0f"), *apart])
    print("Errors in percent: the mean of the draws, with the least and the most\n")
    header = ["Classifier", "Real clips a class", "(a)", "(b)", "(c)", "(d)", "(d) over (b)", "Clips scored"]
    table(header, sorted(errors))
    header = ["Real clips a class", "Copies before the gate, %", "After", "Coverage, % of real"]
    table([*header, "Rate", "Noise", "Intervals"], likeness)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=list(SIZES))
    parser.add_argument("out", type=Path, help="a folder for the builds; a stopped run goes on from there")
    parser.add_argument("--sizes", type=int, nargs="+", help="real clips a class")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--part", choices=["choose", "score"], default="score")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="for the builds")
    options = parser.parse_args()
    kind, out = options.kind, options.out.resolve()
    recordings, values = out / "recordings", merged(dotted(BUILD[kind]), *map(parse_assignment, options.set))
    results([(lay_out_digits if kind == "digits" else lay_out_gestures, recordings)])
    sizes = options.sizes or SIZES[kind]
    draws = [(out / f"{size}-{draw}", size, draw) for size in sizes for draw in range(options.draws)]
    built = results((build, folder, recordings, size, draw, values) for folder, size, draw in draws)
    scored = results(
        (score, folder / options.part, kind, recordings, size, draw, options.part)
        for folder, size, draw in draws
    )
    rows = [a | b | {"size": size} for a, b, (_, size, _) in zip(built, scored, draws, strict=True)]
    report([(size, [row for row in rows if row["size"] == size]) for size in sorted(sizes)], JUDGES[kind])


if __name__ == "__main__":
    main()
