"""The default recipe beside the paper's, on the same clips and with the same training time.

    EVSYNTH_SAMPLES=FOLDER python benchmarks/paper.py OUT
    python benchmarks/paper.py OUT --source dvs-gesture --data DvsGesture.tar.gz --published

The first compares them on real digits and simulated gestures, and adds the ablations and the speed of the
published U-Net. The second repeats the paper's own experiment. Each job has one core; pictures go to OUT.
"""

import argparse
import os
import shutil
import time
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
import torch
from builds import curate, dotted, new_workspace, results, run, spread, table
from likeness import coverage
from paper_figures import draw_figures
from paper_parts import ABLATIONS, ablation, own_frames_f1, published_speed

from evsynth.events.scaling import scale
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.latent.prompter import Prompter
from evsynth.latent.reconstruction import reconstruction
from evsynth.lineage import is_recorded
from evsynth.quality.classifier import Classifier
from evsynth.quality.classifier_training import train_classifier
from evsynth.quality.measures import recognised
from evsynth.sections import merged
from evsynth.sources.dvs_gesture import CLASSES, DVS_GESTURE, SENSOR
from evsynth.sources.settings import SourceSettings
from evsynth.sources.unpacking import opened
from evsynth.synthesis.candidates import candidates
from evsynth.synthesis.generator import Order, clip_seed
from evsynth.text.prompt_table import by_class, read_prompt_table, write_prompt_table
from evsynth.training.device import best_device
from evsynth.training.loop import Run
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings
from evsynth.workspace.params import edit_params, parse_assignment

PROMPTS = 36
PILOT_STEPS = 8, 8, 64
GENERATOR = ("autoencoder", "diffusion")
GROUPS = {
    "claps": CLASSES[:1],
    "waves": CLASSES[1:3],
    "arm circles": CLASSES[3:7],
    "roll, drums, guitar": CLASSES[7:],
}
SMALL_GESTURES = {
    "source.size": "64x64",
    "source.clip_seconds": 2.0,
    "source.clips_per_class": 44,
    "dataset.seconds": 2.0,
}
# The simulator's own settings copy the shipped weights, which have had a GPU's training.
FROM_SCRATCH = {
    "autoencoder": {"start": "scratch", "steps": 2500, "optimiser": "muon", "learning_rate": 0.004},
    "diffusion": {
        "start": "scratch",
        "steps": 2000,
        "optimiser": "muon",
        "learning_rate": 0.003,
        "batch_size": 16,
    }
    | {"network": {"window": 16, "width": 128, "layers": 3}},
    "classifier": {
        "start": "scratch",
        "steps": 900,
        "batch_size": 24,
        "optimiser": "muon",
        "learning_rate": 0.003,
    }
    | {"runs": 4, "network": {"side": 32, "width": 32}},
}


# The judge is to forgive what the paper's clips lack by design: a fine clock, and a second event in a voxel.
LENIENT = {"augmentation": {"dropped": 0.85, "time_warp": 0.15, "noise_hz": 2.0}}
JUDGES = {
    "n-mnist": merged(LENIENT, {"classifier": {"steps": 2000, "network": {"step_us": 100_000, "frames": 3}}}),
    "simulator": LENIENT,
    "dvs-gesture": {},
}


def samples(name):
    return Path(os.environ["EVSYNTH_SAMPLES"], name)


def judge(folder, recipe, values, part):
    """The source's clips, and the one classifier that judges every recipe."""
    workspace = new_workspace(folder, recipe, values)
    curate(workspace)
    run(workspace, "ingest", "train-classifier")
    real = Dataset(workspace.real)
    rows = real.split(part)
    right = recognised(Model(workspace.model("classifier")).classifier, real, rows)
    return {"judged": [[row.class_name, hit] for row, hit in zip(rows, right, strict=True)]}


def beside_judge(folder, recipe, values):
    workspace = new_workspace(folder, recipe, values)
    shutil.copytree(folder.parent / "judge/data/real", workspace.real, dirs_exist_ok=True)
    curate(workspace)
    return workspace


def pilot(folder, recipe, values, minutes):
    """The steps that fill the time, in the recipe's own proportion, from short runs of each stage."""
    workspace = beside_judge(folder, recipe, values)
    own = {name: load_settings(workspace).trainings()[name].steps for name in GENERATOR}
    if not minutes:
        return own
    edit_params(
        workspace.params,
        {"diffusion.reader_steps": 1, "diffusion.reader_examples": 0, "diffusion.latents": 0},
    )
    # Reading the prompts takes as long however many steps follow, so one a class will do.
    prompts = {p.class_name: p for p in read_prompt_table(workspace.curated) if p.status == "train"}
    write_prompt_table(workspace.curated, list(prompts.values()))
    total = 0
    for name in GENERATOR:
        seconds = []
        for steps in PILOT_STEPS:
            edit_params(workspace.params, {f"{name}.steps": steps})
            seconds.append(run(workspace, f"train-{name}"))
        total += own[name] * (seconds[2] - seconds[1]) / (PILOT_STEPS[2] - PILOT_STEPS[1])
    return {name: max(1, round(steps * 60 * minutes / total)) for name, steps in own.items()}


def ungated(workspace, boosts, **sampling):
    """A clip for each of 36 prompts a class under each boost, and the clips that were made a second."""
    model, settings = Model(workspace.model("diffusion")), load_settings(workspace)
    prompter, made, seconds = Prompter(model), {}, {}
    wordings = by_class(read_prompt_table(workspace.curated), "train").values()
    requests = [
        request for own in wordings for request in islice(cycle(prompter.read(own[:PROMPTS])), PROMPTS)
    ]
    orders = [Order(request, clip_seed(settings.seed, n)) for n, request in enumerate(requests)]
    for boost in boosts:
        own = settings.sampling.model_copy(update=sampling | {"boost": boost})
        generator = LatentGenerator(model, own, settings.dataset.duration_us, settings.augmentation)
        generator.to(best_device())
        size, start = generator.block_size, time.perf_counter()
        blocks = (
            candidates(generator, orders[at : at + size], None, None) for at in range(0, len(orders), size)
        )
        made[boost] = [
            (one.clip, Row(label=n // PROMPTS, prompt=one.row.prompt))
            for n, one in enumerate(chain.from_iterable(blocks))
        ]
        seconds[boost] = time.perf_counter() - start
    return made, len(orders) / seconds[boosts[0]]


def contest(folder, recipe, values, steps, part):
    workspace = beside_judge(
        folder, recipe, merged(values, {name: {"steps": n} for name, n in steps.items()})
    )
    minutes = run(workspace, *(f"train-{name}" for name in GENERATOR)) / 60
    real, settings = Dataset(workspace.real), load_settings(workspace)
    unseen = [(real.clip(row), row.class_name) for row in real.split(part)]
    boost = settings.sampling.boost
    made, speed = ungated(
        workspace, sorted({boost, 1.0, 3.0} if "paper" in recipe else {boost}, key=boost.__ne__)
    )
    write_dataset(folder / "ungated", made[boost], real.classes, {})
    classifier = Model(folder.parent / "judge/data/models/classifier").classifier
    judged = {
        boost: [[name := real.classes[row.label], classifier.recognise(clip) == name] for clip, row in own]
        for boost, own in made.items()
    }
    scores = {
        "minutes": minutes,
        "clips a second": speed,
        "judged": judged[boost],
        **{f"boost {boost:g}": own for boost, own in judged.items() if len(judged) > 1},
    }
    if not unseen:
        return scores

    torch.manual_seed(settings.seed)
    training = load_settings(Workspace(folder.parent / "judge"))
    student = Classifier(training.evaluate.network, classifier.sensor, real.classes)
    start = Run(settings.seed, folder / "student")
    train_classifier(student, [Dataset(folder / "ungated")], training.evaluate, training.augmentation, start)
    tests = {"taught": unseen}
    if not is_recorded(real.provenance):
        with opened(samples("dvs-gesture-sample.tar.gz"), folder) as folders:
            people = DVS_GESTURE.clips(folders, SourceSettings(classes=list(CLASSES)), SENSOR)
            tests["taught people"] = [(scale(clip, student.sensor), row.class_name) for clip, row in people]
    scores |= {
        key: [[name, student.recognise(clip) == name] for clip, name in own] for key, own in tests.items()
    }
    clips, codec = [clip for clip, _ in unseen], Model(workspace.model("autoencoder")).codec
    scores["f1"] = reconstruction(codec, clips, np.random.default_rng(0))
    events = load_settings(Workspace(folder.parent / "paper-pilot")).autoencoder.network.events[-1]
    scores["own f1"] = own_frames_f1(codec, clips, events)
    if len(clips) >= 20:
        covered, by_real = coverage([clip for clip, _ in made[boost]], clips)
        scores["coverage"] = covered / by_real
    return scores


def compare(out, values, options, minutes, seeds):
    recipes = (
        {"default": "large", "paper": "paper"}
        if options.published
        else {"default": "default", "paper": "paper-small"}
    )
    source = values["source"]["name"]
    own = {
        "default": merged(FROM_SCRATCH if source == "simulator" else {}, values),
        "paper": merged(values, *options.paper),
    }
    judging = "paper" if source == "dvs-gesture" else "default"
    [judged] = results(
        [(judge, out / "judge", recipes[judging], merged(JUDGES[source], own[judging]), options.part)]
    )
    pilots = results((pilot, out / f"{name}-pilot", recipes[name], own[name], minutes) for name in recipes)
    entries = [
        (name, steps, seed) for seed in range(seeds) for name, steps in zip(recipes, pilots, strict=True)
    ]
    scores = results(
        (
            contest,
            out / f"{name}-{seed}",
            recipes[name],
            merged(own[name], {"seed": seed}),
            steps,
            options.part,
        )
        for name, steps, seed in entries
    )
    runs = {name: scores[n::2] for n, name in enumerate(recipes)}
    report(source, judged["judged"], runs)
    groups = {name: [c for c in own if c in dict(scores[0]["judged"])] for name, own in GROUPS.items()}
    bars = {"the source's test clips": judged["judged"]} | {
        name: own[0]["judged"] for name, own in runs.items()
    }
    shares = {who: {g: share(pairs, own) for g, own in groups.items() if own} for who, pairs in bars.items()}
    if any(groups.values()):
        table(
            ["Recognised, %", *shares["default"]],
            [[who, *(f"{s:.1f}" for s in own.values())] for who, own in shares.items()],
        )
    sets = {"source": out / "judge/data/real"} | {name: out / f"{name}-0/ungated" for name in recipes}
    draw_figures(out, {name: Dataset(folder) for name, folder in sets.items()}, shares)


def share(judged, classes=None):
    hits = [hit for name, hit in judged if classes is None or name in classes]
    return 100 * np.mean(hits) if hits else np.nan


def report(source, judged, runs):
    paper = "; the paper's got 93.8%" if source == "dvs-gesture" else ""
    print(f"{source}: the judge gets {sum(hit for _, hit in judged)} of {len(judged)} unseen clips{paper}\n")
    lines = [
        ("Minutes of training", "minutes", float, ".1f"),
        ("F1 on the paper's frames", "own f1", lambda scores: scores["f1"], ".2f"),
        ("The same, with every voxel on", "own f1", lambda scores: scores["f1_all_on"], ".2f"),
        ("F1 on frames of 25 ms", "f1", lambda scores: scores["f1"], ".2f"),
        ("The same, with every voxel on", "f1", lambda scores: scores["f1_all_on"], ".2f"),
        ("Recognised before the gate, %", "judged", share, ".1f"),
        ("The same, without the boost", "boost 1", share, ".1f"),
        ("The same, with the ×3 boost", "boost 3", share, ".1f"),
        ("The source's unseen clips recognised, trained on the generated ones, %", "taught", share, ".1f"),
        ("The same, on the 15 real gesture clips", "taught people", share, ".0f"),
        ("Coverage, % of the source's own", "coverage", lambda ratio: 100 * ratio, ".0f"),
        ("Clips a second", "clips a second", float, ".1f"),
    ]
    rows = [
        [
            title,
            *(
                spread([value(one[key]) for one in own], style) if key in own[0] else ""
                for own in runs.values()
            ),
        ]
        for title, key, value, style in lines
        if key in runs["paper"][0]
    ]
    table(["", *runs], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder for the builds; a stopped run goes on from there")
    parser.add_argument(
        "--source", choices=["n-mnist", "simulator", "dvs-gesture"], help="this comparison alone"
    )
    parser.add_argument("--data", type=Path, help="by default, the sample")
    parser.add_argument("--published", action="store_true", help="the recipes large and paper, for a GPU")
    parser.add_argument("--minutes", type=float, help="for each generator; 0 keeps each recipe's own steps")
    parser.add_argument("--part", choices=["validation", "test"], default="test", help="to score on")
    for option, who in [("set", "both recipes"), ("paper", "the paper's recipe alone")]:
        parser.add_argument(
            f"--{option}", action="append", default=[], type=parse_assignment, metavar="KEY=VALUE", help=who
        )
    options = parser.parse_args()
    out = options.out.resolve()

    def values(source, sample, settings):
        data = {"source.data": str((options.data or samples(sample)).resolve())} if sample else {}
        return merged(dotted({"source.name": source} | data | settings), *options.set)

    # Each source's sample, settings, minutes and seeds.
    plans = {
        "n-mnist": ("n-mnist-sample.zip", {}, 2, 3),
        "simulator": (None, SMALL_GESTURES, 3, 1),
        "dvs-gesture": ("dvs-gesture-sample.tar.gz", {"source.validation_share": 0.0}, 0, 1),
    }
    for source in [options.source] if options.source else ["n-mnist", "simulator"]:
        sample, settings, minutes, seeds = plans[source]
        minutes = minutes * (not options.published) if options.minutes is None else options.minutes
        compare(out / source, values(source, sample, settings), options, minutes, seeds)
    if not options.source:
        digits = out / "n-mnist"
        scores = results(
            (ablation, digits / f"ablation-{n}", digits / "paper-0", name) for n, name in enumerate(ABLATIONS)
        )
        rows = [
            [name, f"{s['f1']:.3f}", f"{s['f1_all_on']:.3f}"]
            for name, s in zip(ABLATIONS, scores, strict=True)
        ]
        table(["The sparse autoencoder on digits", "F1", "With every voxel on"], rows)
        table(["At the published size", ""], results([(published_speed, out / "speed")])[0].items())


if __name__ == "__main__":
    main()
