"""The shipped model, measured: python benchmarks/gestures.py [PART…]

The parts are prompts, clips, traits, lengths, autoencoder and usefulness. The autoencoder and
usefulness need dvs-gesture-sample.tar.gz in the folder that EVSYNTH_SAMPLES names.
"""

import os
import sys
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from builds import taught
from geometry import geometry
from paper_f1 import paper_reconstruction
from ruamel.yaml import YAML

from evsynth.cleaning import denoise
from evsynth.events.noise import add_noise
from evsynth.latent.config import SHIPPED
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.latent.prompter import Prompter
from evsynth.sources.dvs_gesture import CLASSES, DVS_GESTURE, SENSOR
from evsynth.sources.settings import SourceSettings
from evsynth.sources.simulator import SIMULATOR
from evsynth.sources.unpacking import opened
from evsynth.synthesis.direct import direct_clips
from evsynth.workspace.configuration import resolve

ROOT = Path(__file__).parents[1]
WORDINGS = YAML(typ="safe").load(ROOT / "benchmarks/wordings.yaml")
DEMANDS = YAML(typ="safe").load(ROOT / "benchmarks/demands.yaml")
SETTINGS, MODEL = resolve({}, "the defaults"), Model(SHIPPED)
SCRATCH = tempfile.TemporaryDirectory()


@cache
def read(*prompts):
    return prompter().read(prompts)


@cache
def prompter():
    return Prompter(MODEL)


def generated(prompts, n, seconds, **sampling):
    """A refused prompt gets the class nearest to it."""
    generator = LatentGenerator(MODEL, SETTINGS.sampling.model_copy(update=sampling), int(seconds * 1e6))
    return (clip for clip, _ in direct_clips(generator, read(*prompts), n, 0))


@cache
def real():
    with opened(
        Path(os.environ["EVSYNTH_SAMPLES"], "dvs-gesture-sample.tar.gz"), Path(SCRATCH.name)
    ) as folders:
        labelled = DVS_GESTURE.clips(folders, SourceSettings(classes=list(CLASSES)), SENSOR)
        return [(clip, row.class_name) for clip, row in labelled]


def prompts():
    fair = [(name, request) for name, own in WORDINGS["fair"].items() for request in read(*own)]
    refused = sum(bool(request.refusal) for _, request in fair)
    misread = sum(not request.refusal and request.class_name != name for name, request in fair)
    print(f"Fair wordings: {refused} of {len(fair)} refused, {misread} read as another class")
    others = read(*WORDINGS["unserved"])
    print(f"Others: {sum(bool(request.refusal) for request in others)} of {len(others)} refused")
    scenery = [(e, *read(e["prompt"])) for e in DEMANDS["scenery"]]
    for kind, pairs in [("plain", [(e, *read(e["prompt"])) for e in DEMANDS["plain"]]), ("scenery", scenery)]:
        refused = sum(bool(r.refusal) for _, r in pairs)
        misread = sum(not r.refusal and r.class_name != e["class"] for e, r in pairs)
        print(f"True prompts, {kind}: {refused} of {len(pairs)} refused, {misread} read as another class")
    told = [e["word"].lower() in " ".join(r.unshown).lower() for e, r in scenery if not r.refusal]
    print(f"Scenery that is reported as not shown: {sum(told)} of {len(told)}")
    refusals = [(e["word"].lower(), read(e["prompt"])[0].refusal) for e in DEMANDS["untrue"]]
    named = [word in refusal.lower() for word, refusal in refusals if refusal]
    print(f"False prompts: {len(named)} of {len(refusals)} refused, {sum(named)} with the expected word")
    entries = WORDINGS["traits"]
    requests = read(*(entry["prompt"] for entry in entries))
    right = sum(
        e == {"prompt": r.prompt, "class": r.class_name, **r.stated}
        for e, r in zip(entries, requests, strict=True)
    )
    print(f"Class and every trait read right: {right} of {len(entries)}")


def clips():
    """Two clips of 6 s for each wording that is served."""
    scores, rates = defaultdict(Counter), []
    for name, own in WORDINGS["fair"].items():
        for clip in generated(
            [r.prompt for r in read(*own) if not r.refusal], 2 if name in CLASSES else 1, 6
        ):
            shape, score = geometry(clip), scores[name]
            score["clips"] += 1
            score["recognised"] += MODEL.classifier.recognise(clip) == name
            rates.append(len(clip) / 6)
            # The performer faces the camera, which mirrors both the side and the turn.
            if name.startswith(("left", "right")):
                score["one-armed"] += 1
                score["arm right"] += (shape.x > 0) == name.startswith("left")
            if "clockwise" in name:
                score["circles"] += 1
                score["turn right"] += (shape.turn > 0) == ("counter" in name)
        print(name, dict(scores[name]))
    print("The ten:", dict(sum((scores[name] for name in CLASSES), Counter())))
    print("All:", dict(sum(scores.values(), Counter())))
    print(
        "Events a second, at the 10th, 50th and 90th percentile:", np.percentile(rates, [10, 50, 90]).round()
    )


def traits():
    """Ratios over 32 clips of 3.6 s a prompt. The strongest frequency is often a multiple of the tempo."""

    def typical(prompt, measure):
        values = [getattr(geometry(clip), measure) for clip in generated([prompt], 32, 3.6)]
        return np.quantile(values, 0.25 if measure == "tempo" else 0.5)

    for does in [
        "claps", "waves their right hand", "waves their left hand", "circles their right arm clockwise",
        "circles their left arm clockwise", "rolls their forearms", "plays air drums", "plays air guitar",
    ]:  # fmt: skip
        tempo = typical(f"someone quickly {does}", "tempo") / typical(f"someone slowly {does}", "tempo")
        big, small = (typical(f"someone {does} with {size} movements", "extent") for size in ("big", "small"))
        print(f"{does}: quickly over slowly {tempo:.2f}, big over small {big / small:.2f}")
    for side in ("left", "right"):
        print(f"on the {side}: x {typical(f'someone claps on the {side} of the picture', 'x'):+.2f}")


def lengths():
    """Clips of 60 s, cut in ten, and whether the joins between windows stand out."""
    first, parts, joins = [own[0] for own in map(WORDINGS["fair"].get, CLASSES)], [], []
    kept, overlap = MODEL.denoiser.spec.window - MODEL.denoiser.spec.window // 16, MODEL.denoiser.overlap
    for name, clip in zip(CLASSES, generated(first, 1, 60), strict=True):
        tenths = [clip.window(6_000_000 * n, 6_000_000) for n in range(10)]
        parts.append(
            [(MODEL.classifier.recognise(part) == name, len(part) / len(tenths[0])) for part in tenths]
        )
        counts = np.log(np.bincount(clip.t // 25_000))
        jumps = np.abs(counts[4::4] - counts[3:-1:4])
        joins.append([jumps[kept - 1 :: kept - overlap].mean(), jumps.mean(), np.abs(np.diff(counts)).mean()])
    print("Recognised, of 10 clips, in each tenth:", np.sum(parts, 0)[:, 0])
    print("Median event rate over the first tenth's:", np.median(parts, 0)[:, 1].round(2))
    print("Step in log rate between windows, latents and frames:", np.mean(joins, 0).round(3))


def autoencoder():
    print(paper_reconstruction(MODEL.codec, (clip for clip, _ in real()), np.random.default_rng(0)))


def usefulness(count=60, seconds=3.6):
    """One classifier for each kind of training clips, scored on the real clips and on simulated ones."""
    own = YAML(typ="safe").load(ROOT / "prompts/simulator.yaml")
    raw = [
        (c, name) for name in CLASSES for c in generated((own[name] * 2)[:count], 1, seconds, noise_hz=0.0)
    ]
    source = SourceSettings(classes=list(CLASSES), clips_per_class=count, clip_seconds=seconds, seed=1)
    shot = list(SIMULATOR.clips([ROOT / "gestures.yaml"], source, SENSOR))
    tests = {
        "real": real(),
        "simulated": [(c, row.class_name) for c, row in shot if row.split == "test"],
    }
    rng, cleaned = np.random.default_rng(0), [(denoise(clip), name) for clip, name in raw]

    def noisy(clips):
        return [(add_noise(clip, SETTINGS.sampling.noise_hz, rng), name) for clip, name in clips]

    kinds = {
        "simulated, with noise": noisy((c, row.class_name) for c, row in shot if row.split != "test"),
        "generated, with noise": noisy(raw),
        "generated, cleaned, with noise": noisy(cleaned),
        "generated, cleaned": cleaned,
    }
    # Noise in the augmentation would hide what the clips' own noise is worth.
    augmentation = SETTINGS.augmentation.model_copy(update={"noise_hz": 0.0})
    training = SETTINGS.evaluate.model_copy(update={"steps": 1200})
    for number, (kind, labelled) in enumerate(kinds.items()):
        classifier = taught(Path(SCRATCH.name, str(number)), labelled, CLASSES, training, augmentation)
        right = {
            test: f"{sum(classifier.recognise(c) == n for c, n in own)} of {len(own)}"
            for test, own in tests.items()
        }
        print(kind, right, flush=True)


if __name__ == "__main__":
    parts = [prompts, clips, traits, lengths, autoencoder, usefulness]
    for part in [part for part in parts if part.__name__ in sys.argv[1:] or len(sys.argv) == 1]:
        print(f"\n{part.__name__}")
        part()
