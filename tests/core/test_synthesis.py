import pickle
from copy import copy
from dataclasses import dataclass, field, replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.events.noise import add_noise
from evsynth.events.timing import noise_hz
from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.formats.verify import faults
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.model import Model
from evsynth.latent.prompter import Prompter
from evsynth.latent.settings import Sampling
from evsynth.quality.gate import Duplicates, Gate
from evsynth.quality.settings import GateSettings
from evsynth.synthesis import cluster
from evsynth.synthesis.block import Block, BlockMaker
from evsynth.synthesis.direct import direct_clips
from evsynth.synthesis.fill import LowYield, fill
from evsynth.synthesis.generator import Order, Request
from evsynth.synthesis.journal import Journal
from evsynth.synthesis.settings import Cleaning, Compute
from evsynth.synthesis.writing import DatasetWriter
from evsynth.training.settings import Augmentation

DURATION_US = 300_000


@pytest.fixture(scope="module")
def maker(model, bars):
    prompter = Prompter(model)
    return BlockMaker(
        LatentGenerator(model, Sampling(noise_hz=0.0), DURATION_US),
        Cleaning(),
        Gate(model.classifier, bars, DURATION_US, GateSettings()),
        {name: prompter.read([f"a bar moves {name}", f"motion to the {name}"]) for name in bars.classes},
        seed=0,
    )


def build(maker, folder, clips_per_class, name="dataset", **compute):
    journal = Journal(folder / "journal")
    rows = fill(maker, clips_per_class, journal, Compute(**compute))
    DatasetWriter(journal, list(maker.requests), {}).accepted(folder / name, rows, 0.2)
    return Dataset(folder / name)


def clips(dataset):
    return [dataset.clip(row) for row in dataset.rows]


def retimed(clip):
    t = (clip.t + np.random.default_rng(0).integers(-5000, 5000, len(clip))).clip(0, clip.duration_us - 1)
    return Clip.from_arrays(t, clip.x, clip.y, clip.p, clip.sensor, clip.duration_us)


def test_the_gate_gives_each_fault_its_name(maker, bars):
    def reason(clip, name="left"):
        return maker.gate.judge(Row(class_name=name), clip, clip).reason

    fresh = [bars.clip(row).window(0, DURATION_US) for row in bars.split("validation") if row.label == 0]
    good = next(clip for clip in fresh if reason(clip) is None)
    assert sum(reason(clip) is None for clip in fresh) >= 7
    assert reason(good, "right") == "wrong class"
    assert reason(good.select(slice(0))) == reason(good.select(slice(None, None, 10))) == "empty"
    assert reason(good.select(np.arange(len(good)).repeat(5))) == "saturated"


def test_new_timestamps_and_small_shifts_do_not_hide_a_copy(maker, bars):
    for row in [row for row in bars.split("train", "pretrain") if row.duration_us > DURATION_US][-8:]:
        clip = bars.clip(row).window(0, DURATION_US)
        copy = retimed(replace(clip, y=clip.y + 1))
        judged = maker.gate.judge(Row(class_name="left"), copy, copy)
        assert (judged.reason, judged.nearest_clip) == ("copy", row.clip_id)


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
    stricter.gate.min_events = np.median([c.row.n_events for c in maker(Block(0, 0))])
    build(stricter, tmp_path, 1, "between")
    assert [row.clip_id for row in build(maker, tmp_path, 30, "second").rows] == list(range(60))


def test_no_block_is_made_that_is_not_needed(maker, tmp_path):
    dataset = build(maker, tmp_path, 40, workers=3)
    last = [max(row.candidate for row in dataset.rows if row.label == label) for label in (0, 1)]
    needed = sum(number // maker.generator.block_size + 1 for number in last)
    assert len(list((tmp_path / "journal").glob("*.safetensors"))) == needed


def test_clips_are_the_same_on_any_number_of_workers(maker, tmp_path):
    one = build(maker, tmp_path / "one", 20, workers=1)
    assert build(maker, tmp_path / "three", 20, workers=3).hashes == one.hashes


@pytest.mark.slow
def test_clips_are_the_same_on_dask(maker, tmp_path):
    one = build(maker, tmp_path / "one", 20, workers=1)
    assert build(maker, tmp_path / "dask", 20, workers=2, scheduler="local").hashes == one.hashes


def test_a_job_that_one_worker_hands_to_another_is_checked_there_too(monkeypatch):
    job = cluster.PickledJob(pickle.dumps(abs), cluster.package_hashes())
    monkeypatch.setattr(cluster, "_keep_freed_memory", lambda: None)
    assert job(-2) == 2
    monkeypatch.setattr(cluster, "package_hashes", lambda: ["other code"])
    with pytest.raises(UserError, match="another evsynth"):
        pickle.loads(pickle.dumps(job))(-2)


def test_a_class_that_cannot_be_filled_stops_early_and_leaves_its_rejects(maker, tmp_path):
    mistaken = replace(maker, requests=maker.requests | {"right": maker.requests["left"]})
    journal = Journal(tmp_path / "journal")
    with pytest.raises(
        LowYield, match=r"Class 'right' .* \d+ of \d+ .* yield of \d% .* wrong class.* train longer"
    ) as low:
        fill(mistaken, 100_000, journal, Compute())
    assert len(low.value.rows) < 300
    DatasetWriter(journal, ["left", "right"], {}).rejects(tmp_path / "rejects", low.value.rows)
    rejects = Dataset(tmp_path / "rejects")
    assert sum(row.reason == "wrong class" and len(rejects.clip(row)) > 0 for row in rejects.rows) > 20
    assert all(row.copy_distance >= 1 for row in rejects.rows)


def test_noise_is_added_after_cleaning_and_recorded(maker, tmp_path):
    noisy = replace(maker, generator=replace(maker.generator, settings=Sampling(noise_hz=5.0)))
    quiet, loud = build(maker, tmp_path / "quiet", 8), build(noisy, tmp_path / "loud", 8)
    assert [row.noise_hz for row in (quiet.rows[0], loud.rows[0])] == [0, 5]
    added = [len(b) - len(a) for a, b in zip(clips(quiet), clips(loud), strict=True)]
    assert np.mean(added) == pytest.approx(5 * 24 * 14 * 0.3, rel=0.05)
    assert set(clips(quiet)[0].events.tolist()) <= set(clips(loud)[0].events.tolist())


def test_by_default_noise_is_that_of_the_sources_clips(maker, tmp_path):
    model = Model(maker.generator.model.folder)
    model.codec.noise_hz = [4.0]
    dataset = build(
        replace(maker, generator=replace(maker.generator, model=model, settings=Sampling())), tmp_path, 16
    )
    assert np.mean(list(map(noise_hz, clips(dataset)))) == pytest.approx(4, rel=0.1)
    assert all(0 < row.noise_hz <= 4 for row in dataset.rows)


def test_deformation_varies_a_clip_and_keeps_its_class_and_its_rate(maker):
    orders = [Order(maker.requests["left"][0], seed) for seed in range(16)]

    def made(deformation, **augmentation):
        settings = Sampling(deformation=deformation)
        generator = replace(maker.generator, settings=settings, augmentation=Augmentation(**augmentation))
        return [clip for clip, _ in generator.clips(orders)]

    plain, bent = made(0.0), made(1.0)
    assert made(1.0, stretch=0.0, rotation=0.0, bend=0.0) == plain
    assert all(a != b for a, b in zip(plain, bent, strict=True))
    assert sum(map(len, bent)) == pytest.approx(sum(map(len, plain)), rel=0.08)
    assert sum(maker.gate.classifier.recognise(clip) == "left" for clip in bent) >= 14


@pytest.fixture
def copying(maker, tmp_path):
    """The real clips are the model's own, hardly deformed, and so few that they lie far apart."""
    generator = replace(maker.generator, settings=Sampling(deformation=0.2, guidance=3.0))
    orders = [Order(own[0], seed) for seed, own in enumerate([*maker.requests.values()] * 2)]
    own = ((clip, Row(label=n % 2)) for n, (clip, _) in enumerate(generator.clips(orders)))
    write_dataset(tmp_path, own, list(maker.requests), {})
    gate = Gate(maker.gate.classifier, Dataset(tmp_path), DURATION_US, GateSettings())
    return replace(maker, generator=generator, gate=gate)


def test_the_deformation_rises_until_few_clips_are_copies(maker, copying):
    def copies(made):
        """Of 128 clips that are not the pilots."""
        return sum(one.row.is_copy for label in (0, 1) for n in range(4) for one in made(Block(label, n)))

    pilots, nearest = [], copying.gate.copies.nearest
    with patch.object(
        copying.gate.copies, "nearest", lambda clip: pilots.append(nearest(clip)) or pilots[-1]
    ):
        fit = copying.fit()
    *earlier, last = (np.array(pilots)[:, 1].reshape(-1, 100) < 1).sum(1)
    assert min(earlier) > 5 >= last and fit["deformation"] == pytest.approx(min(0.2 * 1.3 ** len(earlier), 3))
    assert 2 * copies(copying.fitted(fit)) < copies(copying)
    assert maker.fit() == {"deformation": 0}


def test_a_deformation_that_cannot_rise_enough_stops_the_build(copying):
    copying.gate.copies.threshold = 2
    with pytest.raises(UserError, match=r"100 of 100 pilot clips are copies.* limit of 3"):
        copying.fit()


def test_clips_straight_from_the_model_are_no_copies(copying):
    detector, readings = copying.gate.copies, copying.requests["left"][:1]

    def distances(n, copies):
        return [
            detector.nearest(clip)[1] for clip, _ in direct_clips(copying.generator, readings, n, 0, copies)
        ]

    assert min(distances(30, None)) < 1 <= min(checked := distances(30, detector))
    assert distances(5, detector) == checked[:5]
    detector.threshold = 2
    with pytest.raises(UserError, match="in a row for 'a bar moves left' were copies"):
        distances(1, detector)


def test_a_clip_of_which_the_classifier_is_unsure_is_refused(maker, bars):
    gate = Gate(maker.gate.classifier, bars, DURATION_US, GateSettings(min_confidence=1.0))
    reasons = {c.row.reason for c in replace(maker, gate=gate)(Block(0, 0))}
    assert "unsure" in reasons and None not in reasons


@dataclass(frozen=True)
class Replay:
    """A generator with no network: it plays validation clips again, and knows each event's origin."""

    bars: Dataset
    block_size = 3
    cures: dict = field(default_factory=dict)

    def clips(self, orders):
        for request, seed in orders:
            rows = [row for row in self.bars.split("validation") if row.class_name == request.class_name]
            clip = self.bars.clip(rows[seed % len(rows)]).window(0, DURATION_US)
            truth = {"columns": {"began": clip.t}, "tables": {"seeds": {"seed": np.array([seed])}}}
            yield replace(clip, **truth), Row(caption=request.caption, further={"made_by": "replay"})

    def with_noise(self, clip, seed):
        return add_noise(clip, 1, np.random.default_rng(seed)), 1.0

    def to(self, device):
        pass


def test_another_generator_fills_a_dataset_and_generates_with_all_that_it_knows(maker, bars, tmp_path):
    requests = {name: [Request(name, name, f"a bar goes {name}", {}, [], None)] for name in bars.classes}
    dataset = build(replace(maker, generator=Replay(bars), requests=requests), tmp_path, 4)
    built = [(dataset.clip(row), row) for row in dataset.rows]
    direct = list(direct_clips(Replay(bars), requests["left"], 4, 0))
    assert (len(built), len(direct)) == (8, 4) and not list(faults(dataset))
    for clip, row in built + direct:
        began = clip.columns["began"]
        assert ((began == clip.t) | (began == -1)).all() and clip.tables["seeds"]["seed"] == row.seed
        assert (row.caption, row.further) == (f"a bar goes {row.class_name}", {"made_by": "replay"})
