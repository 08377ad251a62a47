import pickle
from copy import copy, deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.events.timing import noise_hz
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.quality.gate import Duplicates, Gate
from evsynth.settings.schema import Augmentation, Cleaning, Compute, GateSettings, Sampling
from evsynth.synthesis import cluster
from evsynth.synthesis.block import Block, BlockMaker
from evsynth.synthesis.direct import direct_clips
from evsynth.synthesis.fill import LowYield, fill
from evsynth.synthesis.harvest import write_accepted, write_rejects
from evsynth.synthesis.journal import Journal
from evsynth.synthesis.novelty import enough_deformation
from evsynth.synthesis.prompter import Prompter
from evsynth.synthesis.sampler import Sampler

DURATION_US = 300_000


@pytest.fixture(scope="module")
def maker(model, bars):
    prompter = Prompter(model)
    return BlockMaker(
        Sampler(model.codec, model.denoiser, Sampling(noise_hz=0.0), DURATION_US),
        Cleaning(),
        Gate(model.classifier, bars, DURATION_US, GateSettings()),
        {name: prompter.read([f"a bar moves {name}", f"motion to the {name}"]) for name in bars.classes},
        seed=0,
    )


def build(maker, folder, clips_per_class, name="dataset", **compute):
    journal = Journal(folder / "journal")
    rows = fill(maker, clips_per_class, journal, Compute(**compute))
    write_accepted(folder / name, rows, journal, list(maker.wordings), 0.2, {})
    return Dataset(folder / name)


def clips(dataset):
    return [dataset.clip(row) for row in dataset.rows]


def retimed(clip):
    t = (clip.t + np.random.default_rng(0).integers(-5000, 5000, len(clip))).clip(0, clip.duration_us - 1)
    return Clip.from_arrays(t, clip.x, clip.y, clip.p, clip.sensor, clip.duration_us)


def test_the_gate_gives_each_fault_its_name(maker, bars):
    def reason(clip, name="left"):
        return maker.gate.judge(clip, name).reason

    fresh = [bars.clip(row).window(0, DURATION_US) for row in bars.split("validation") if row["label"] == 0]
    good = next(clip for clip in fresh if reason(clip) is None)
    assert sum(reason(clip) is None for clip in fresh) >= 7
    assert reason(good, "right") == "wrong class"
    assert reason(good.select(slice(0))) == reason(good.select(slice(None, None, 10))) == "empty"
    assert reason(good.select(np.arange(len(good)).repeat(5))) == "saturated"


def test_new_timestamps_and_small_shifts_do_not_hide_a_copy(maker, bars):
    for row in [row for row in bars.split("train", "pretrain") if row["duration_us"] > DURATION_US][-8:]:
        clip = bars.clip(row).window(0, DURATION_US)
        copy = retimed(replace(clip, y=clip.y + 1))
        verdict = maker.gate.judge(copy, "left")
        assert (verdict.reason, verdict.nearest_clip) == ("copy", row["clip_id"])


def test_duplicates(maker, bars):
    sketch, duplicates = maker.gate.copies.sketcher.sketch, Duplicates(1.25)
    first, *others = (bars.clip(row) for row in bars.split("validation"))
    assert not duplicates.holds(sketch(first))
    duplicates.add(sketch(first))
    assert sum(duplicates.holds(sketch(clip)) for clip in others) <= 1
    for clip in others * 8:
        duplicates.add(sketch(clip))
    assert duplicates.holds(sketch(retimed(first)))


def test_only_so_many_clips_are_remembered(maker, bars):
    first, *others = (maker.gate.copies.sketcher.sketch(bars.clip(row)) for row in bars.split("validation"))
    duplicates = Duplicates(0.1, remembered=5)
    for sketch in [first, *others[:6]]:
        duplicates.add(sketch)
    assert [duplicates.holds(sketch) for sketch in [first, *others[:7]]] == [False] * 2 + [True] * 5 + [False]
    assert len(duplicates) == 7


def test_every_class_is_filled_exactly(maker, tmp_path):
    dataset = build(maker, tmp_path, 25)
    manifest, rejected = (
        pd.read_parquet(dataset.folder / f"{name}.parquet") for name in ("manifest", "rejected")
    )
    assert manifest.clip_id.tolist() == list(range(50))
    assert manifest.groupby(["class_name", "split"]).size().tolist() == [20, 5, 20, 5]
    assert (manifest.copy_distance >= 1).all() and (manifest.confidence > 0.5).all()
    assert all(name in prompt for name, prompt in zip(manifest.class_name, manifest.prompt, strict=True))
    assert (
        pd.read_parquet(dataset.folder / "events").groupby("clip_id").size().tolist()
        == manifest.n_events.tolist()
    )
    for _, candidates in pd.concat([manifest, rejected]).groupby("label").candidate:
        assert sorted(candidates) == list(range(len(candidates)))


def test_a_dataset_grows_and_shrinks_without_redoing_work(maker, tmp_path):
    whole = clips(build(maker, tmp_path / "at once", 40))
    assert clips(build(maker, tmp_path, 20, "small")) == whole[:40]
    before = {path: path.stat().st_mtime_ns for path in (tmp_path / "journal").rglob("*.parquet")}
    assert clips(build(maker, tmp_path, 40, "grown")) == whole
    assert clips(build(maker, tmp_path, 3, "shrunk")) == whole[:6]
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_a_damaged_block_is_made_again(maker, tmp_path):
    expected = clips(build(maker, tmp_path, 30, "first"))
    (tmp_path / "journal/events/000-000000.parquet").write_bytes(b"torn")
    (tmp_path / "journal/001-000001.safetensors").unlink()
    assert clips(build(maker, tmp_path, 30, "second")) == expected


def test_blocks_whose_ids_no_longer_follow_on_are_made_again(maker, tmp_path):
    """As when a damaged block is made again on another device, and fewer of its clips pass."""
    build(maker, tmp_path, 30, "first")
    (tmp_path / "journal/000-000000.safetensors").unlink()
    stricter = replace(maker, gate=copy(maker.gate))
    stricter.gate.min_events = np.median([c.row["n_events"] for c in maker(Block(0, 0))])
    build(stricter, tmp_path, 1, "between")
    assert [row["clip_id"] for row in build(maker, tmp_path, 30, "second").rows] == list(range(60))


def test_no_block_is_made_that_is_not_needed(maker, tmp_path):
    dataset = build(maker, tmp_path, 40, workers=3)
    last = [max(row["candidate"] for row in dataset.rows if row["label"] == label) for label in (0, 1)]
    needed = sum(number // maker.sampler.block_size + 1 for number in last)
    assert len(list((tmp_path / "journal").glob("*.safetensors"))) == needed


def test_clips_are_the_same_wherever_they_are_made(maker, tmp_path):
    one = build(maker, tmp_path / "one", 20, workers=1)
    assert build(maker, tmp_path / "three", 20, workers=3).hashes == one.hashes
    assert build(maker, tmp_path / "dask", 20, workers=2, scheduler="local").hashes == one.hashes


def test_a_job_that_one_worker_hands_to_another_is_checked_there_too(monkeypatch):
    parcel = cluster.Parcel(pickle.dumps(abs), cluster._code())
    monkeypatch.setattr(cluster, "_keep_freed_memory", lambda: None)
    assert parcel(-2) == 2
    monkeypatch.setattr(cluster, "_code", lambda: ["other code"])
    with pytest.raises(UserError, match="another evsynth"):
        pickle.loads(pickle.dumps(parcel))(-2)


def test_a_class_that_cannot_be_filled_stops_early_and_leaves_its_rejects(maker, tmp_path):
    mistaken = replace(maker, wordings=maker.wordings | {"right": maker.wordings["left"]})
    journal = Journal(tmp_path / "journal")
    with pytest.raises(
        LowYield, match=r"Class 'right' .* \d+ of \d+ .* yield of \d% .* wrong class.* train longer"
    ) as low:
        fill(mistaken, 100_000, journal, Compute())
    assert len(low.value.rows) < 300
    write_rejects(tmp_path / "rejects", low.value.rows, journal, ["left", "right"], {})
    rejects = Dataset(tmp_path / "rejects")
    assert sum(row["reason"] == "wrong class" and len(rejects.clip(row)) > 0 for row in rejects.rows) > 20
    assert all(row["copy_distance"] >= 1 for row in rejects.rows)


def test_noise_is_added_after_cleaning_and_recorded(maker, tmp_path):
    noisy = replace(maker, sampler=replace(maker.sampler, settings=Sampling(noise_hz=5.0)))
    quiet, loud = build(maker, tmp_path / "quiet", 8), build(noisy, tmp_path / "loud", 8)
    assert [row["noise_hz"] for row in (quiet.rows[0], loud.rows[0])] == [0, 5]
    added = [len(b) - len(a) for a, b in zip(clips(quiet), clips(loud), strict=True)]
    assert np.mean(added) == pytest.approx(5 * 24 * 14 * 0.3, rel=0.05)
    assert set(clips(quiet)[0].events.tolist()) <= set(clips(loud)[0].events.tolist())


def test_by_default_noise_is_that_of_the_sources_clips(maker, tmp_path):
    codec = deepcopy(maker.sampler.codec)
    codec.noise_hz = [4.0]
    dataset = build(
        replace(maker, sampler=replace(maker.sampler, codec=codec, settings=Sampling())), tmp_path, 16
    )
    assert np.mean(list(map(noise_hz, clips(dataset)))) == pytest.approx(4, rel=0.1)
    assert all(0 < row["noise_hz"] <= 4 for row in dataset.rows)


def test_deformation_varies_a_clip_and_keeps_its_class_and_its_rate(maker):
    conditions, seeds = maker.wordings["left"][0].condition.expand(16, -1), range(16)

    def made(deformation, **augmentation):
        settings = Sampling(deformation=deformation)
        sampler = replace(maker.sampler, settings=settings, augmentation=Augmentation(**augmentation))
        return list(sampler.clips(conditions, seeds))

    plain, bent = made(0.0), made(1.0)
    assert made(1.0, stretch=0.0, rotation=0.0, bend=0.0) == plain
    assert all(a != b for a, b in zip(plain, bent, strict=True))
    assert sum(map(len, bent)) == pytest.approx(sum(map(len, plain)), rel=0.08)
    assert sum(maker.gate.classifier.recognise(clip) == "left" for clip in bent) >= 14


@pytest.fixture
def copying(maker, tmp_path):
    """The real clips are the model's own, hardly deformed, and so few that they lie far apart."""
    sampler = replace(maker.sampler, settings=Sampling(deformation=0.2, guidance=3.0))
    conditions = torch.stack([own[0].condition for own in maker.wordings.values()] * 2)
    own = (
        (clip, {"label": n % 2, "split": "train"})
        for n, clip in enumerate(sampler.clips(conditions, range(4)))
    )
    write_dataset(tmp_path, own, list(maker.wordings), {})
    gate = Gate(maker.gate.classifier, Dataset(tmp_path), DURATION_US, GateSettings())
    return replace(maker, sampler=sampler, gate=gate)


def test_the_deformation_rises_until_few_clips_are_copies(maker, copying):
    def copies(deformation):
        deformed = replace(copying, sampler=copying.sampler.deforming(deformation))
        return sum(c.row["reason"] == "copy" for label in (0, 1) for c in deformed(Block(label, 0)))

    raised = enough_deformation(copying)
    assert raised > 0.2 and copies(raised) < copies(0.2)
    assert enough_deformation(maker) == 0


def test_a_deformation_that_cannot_rise_enough_stops_the_build(copying):
    copying.gate.copies.threshold = 2
    with pytest.raises(UserError, match=r"100 of 100 pilot clips are copies.* limit of 3"):
        enough_deformation(copying)


def test_clips_straight_from_the_model_are_no_copies(copying):
    detector, readings = copying.gate.copies, copying.wordings["left"][:1]

    def distances(n, copies):
        return [
            detector.nearest(clip)[1] for clip, _ in direct_clips(copying.sampler, readings, n, 0, copies)
        ]

    assert min(distances(30, None)) < 1 <= min(checked := distances(30, detector))
    assert distances(5, detector) == checked[:5]
    detector.threshold = 2
    with pytest.raises(UserError, match="in a row for 'a bar moves left' were copies"):
        distances(1, detector)


def test_a_clip_of_which_the_classifier_is_unsure_is_refused(maker, bars):
    gate = Gate(maker.gate.classifier, bars, DURATION_US, GateSettings(min_confidence=1.0))
    reasons = {c.row["reason"] for c in replace(maker, gate=gate)(Block(0, 0))}
    assert "unsure" in reasons and None not in reasons
