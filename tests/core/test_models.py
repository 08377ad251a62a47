import json
import shutil

import numpy as np
import pytest
import torch

from evsynth.errors import UserError
from evsynth.events.clip import Sensor
from evsynth.events.frames import to_frames
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.config import SHIPPED
from evsynth.latent.generator import LatentGenerator
from evsynth.latent.grid_denoiser import GridDenoiser
from evsynth.latent.inheriting import inherit
from evsynth.latent.model import Model
from evsynth.latent.parts import new_classifier, new_codec, new_denoiser
from evsynth.latent.prompter import Prompter
from evsynth.latent.reconstruction import reconstruction
from evsynth.latent.settings import CodecSpec, DenoiserSpec, Sampling
from evsynth.quality.classifier import Classifier
from evsynth.quality.measures import accuracy
from evsynth.quality.settings import ClassifierSpec
from evsynth.synthesis.direct import direct_clips
from evsynth.synthesis.generator import require_served
from evsynth.training.device import one_thread
from evsynth.workspace.configuration import resolve


@pytest.fixture(scope="module")
def prompter(model):
    return Prompter(model)


def generated(model, prompter, prompts, n, duration_us=300_000, seed=0):
    generator = LatentGenerator(model, Sampling(), duration_us)
    return [clip for clip, _ in direct_clips(generator, prompter.read(prompts), n, seed)]


def test_the_codec_gives_back_what_it_was_not_trained_on(model, bars):
    scores = reconstruction(model.codec, map(bars.clip, bars.split("validation")), np.random.default_rng(0))
    assert scores["f1"] > 3 * scores["f1_all_on"] > 0
    assert scores["event_ratio"] == pytest.approx(1, abs=0.15)


def test_the_classifier_tells_directions_apart(model, bars):
    assert accuracy(model.classifier, bars, bars.split("validation")) == 1


@pytest.mark.parametrize(("prompt", "sign"), [("something heads left", -1), ("a beam going to the right", 1)])
def test_new_wordings_give_the_motion_that_they_name(model, prompter, prompt, sign):
    slopes = [np.polyfit(clip.t / 1e6, clip.x, 1)[0] for clip in generated(model, prompter, [prompt], 20)]
    assert sum(sign * slope > 10 for slope in slopes) >= 19


@pytest.mark.parametrize("duration_us", [1000, 123_456, 2_000_000])
def test_clips_of_any_length(model, prompter, duration_us):
    [clip] = generated(model, prompter, ["a bar moves left"], 1, duration_us)
    assert (clip.sensor, clip.duration_us) == ((24, 14), duration_us)
    assert (np.diff(clip.t) >= 0).all()
    assert clip.t.max(initial=0) < duration_us
    assert np.diff(clip.t, prepend=0, append=duration_us).max() < 20_000


def test_a_clip_depends_on_its_seed_and_not_on_how_many_are_asked_for(model, prompter):
    few, many, other = (
        generated(model, prompter, ["a bar moves left"], n, seed=s) for n, s in [(2, 0), (20, 0), (2, 1)]
    )
    assert few == many[:2]
    assert few[0] != few[1] and few[0] != other[0]


def test_clips_of_two_prompts_share_no_seed_and_a_repeated_prompt_gives_new_ones(model, prompter):
    generator = LatentGenerator(model, Sampling(), 50_000)

    def seeds(*prompts):
        return [row.seed for _, row in direct_clips(generator, prompter.read(prompts), 1, 0)]

    left, right = "a bar moves left", "a bar moves right"
    assert len(set(seeds(left, right, left))) == 3
    assert seeds(left, right) == seeds(left) + seeds(right)


def test_a_reading_does_not_depend_on_the_callers_threads(prompter, two_threads):
    prompts = ["a handwritten seven", "the digit two"]
    with one_thread():
        alone = prompter.read(prompts)
    assert all(a.plan.equal(b.plan) for a, b in zip(alone, prompter.read(prompts), strict=True))


def test_every_refused_prompt_is_quoted(prompter):
    prompts = ["a bar moves left", "a dog runs on a beach", " ", "a bar moves right " + "and on " * 60]
    with pytest.raises(UserError) as error:
        require_served(prompter.read(prompts))
    lines = str(error.value).splitlines()[1:]
    assert len(lines) == 3
    assert "'a dog runs on a beach' asks for none" in lines[0]
    assert "is empty" in lines[1]
    assert "longer than the text model's 77 tokens" in lines[2]


@pytest.mark.parametrize("sensor", [(1, 1), (5, 3), (34, 34), (128, 128), (346, 260), (16, 100)])
def test_a_grid_of_latents_fits_any_sensor_and_fires_where_its_rate_is(sensor):
    torch.manual_seed(0)
    codec = PoissonCodec(CodecSpec(name="poisson-grid", width=4, latent_size=3), Sensor(*sensor))
    codec.regularity = 64
    codec.log_base_rate.data.fill_(1)
    denoiser = GridDenoiser(DenoiserSpec(window=2, width=32, layers=1), codec.latent_shape, 1, {})
    z = torch.randn(1, 2, denoiser.latent_size)
    assert denoiser(z, torch.ones(1), torch.zeros(1, 32), torch.zeros(1, 2).bool()).shape == z.shape
    counts = to_frames(codec.decode(z[0], 200_000, np.random.default_rng(0)), 200_000)[0]
    expected = codec.log_rate(z[0]).exp().reshape(8, 2, *sensor[::-1]).sum(0).detach().numpy()
    assert np.abs(counts - expected).mean() < 0.8


@pytest.mark.parametrize("sensor", [(1, 1), (5, 3), (34, 34), (128, 128), (346, 260), (16, 100)])
def test_networks_fit_any_sensor(random_clip, sensor):
    clip, empty = random_clip(sensor=sensor, duration_us=130_000), random_clip(n=0, sensor=sensor)
    codec = PoissonCodec(CodecSpec(width=4), Sensor(*sensor))
    assert codec.encode([clip, empty]).shape == (3, 64)
    drawn = codec.decode(codec.encode([clip]), clip.duration_us, np.random.default_rng(0))
    assert (drawn.sensor, drawn.duration_us) == (sensor, 130_000)
    torch.manual_seed(0)
    classifier = Classifier(ClassifierSpec(width=4), Sensor(*sensor), "abc").eval()
    assert classifier.inputs(clip).sum() == (clip.t < classifier.spec.span_us).sum()
    busy, quiet = map(classifier.probabilities, (clip, empty))
    assert busy.shape == quiet.shape == (3,) and (quiet > 0).all()
    logits = classifier(torch.cat([classifier.inputs(clip), classifier.inputs(empty)]), torch.tensor([1, 1]))
    assert np.stack([busy, quiet]) == pytest.approx(logits.softmax(1).detach().numpy(), abs=1e-5)
    assert sensor == (1, 1) or np.abs(busy - quiet).max() > 1e-6


def test_a_start_for_other_classes_lends_what_fits(model):
    classifier = Classifier(model.classifier.spec, model.sensor, ["right", "up", "down"])
    inherit(classifier, model.classifier, (classifier.classes, model.classes))
    assert torch.equal(classifier.head[1].weight[0], model.classifier.head[1].weight[1])
    assert torch.equal(classifier.features[0][0].weight, model.classifier.features[0][0].weight)
    assert classifier.head[1].out_features == 3


@pytest.mark.parametrize("sensor", [Sensor(128, 72), Sensor(96, 128)])
def test_the_shipped_weights_fit_another_sensor_whole(sensor):
    shipped = Model(SHIPPED)
    codec = new_codec(shipped.codec.spec, sensor)
    denoiser = new_denoiser(shipped.denoiser.spec, codec, shipped.reader)
    classifier, classes = (
        new_classifier(shipped.classifier.spec, sensor, shipped.classes),
        [shipped.classes] * 2,
    )
    assert inherit(codec, shipped.codec) == inherit(denoiser, shipped.denoiser, classes) == []
    assert inherit(classifier.eval(), shipped.classifier, classes) == []
    names = ["right hand wave", "left hand wave", "both arms wave", "air drums"]
    codec.latent_scale = shipped.codec.latent_scale
    stretched = Model(SHIPPED)
    stretched.codec, stretched.denoiser = codec.eval(), denoiser.eval()
    generator = LatentGenerator(stretched, resolve({}, "").sampling, 2_000_000)
    clips = direct_clips(generator, Prompter(shipped).read(names), 2, 0)
    # Before any training. Chance would get one clip in 16.
    assert sum(classifier.recognise(clip) == row.class_name for clip, row in clips) >= 4


def test_layers_that_no_stretching_fits_are_named(model, capsys):
    unfit = inherit(PoissonCodec(model.codec.spec, Sensor(30, 30)), model.codec)
    assert "expand.weight" in unfit and "expand.weight" in capsys.readouterr().err


def test_damaged_and_newer_models_are_named(model, tmp_path):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    (folder / "codec.safetensors").write_bytes(b"cut off")
    with pytest.raises(UserError, match=r"codec\.safetensors is missing or damaged"):
        _ = Model(folder).codec
    (folder / "config.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(UserError, match="format 2"):
        Model(folder)


@pytest.mark.parametrize("key", ["latent_scale", "regularity"])
def test_a_codec_without_its_calibration_is_refused(model, tmp_path, key):
    folder = shutil.copytree(model.folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {key: None}))
    with pytest.raises(UserError, match=f"has no {key.replace('_', ' ')}"):
        _ = Model(folder).codec
