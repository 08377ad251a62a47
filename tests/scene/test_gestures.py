"""The simulator's performers, measured from their events alone, and the file that describes them."""

import numpy as np
import pytest

from benchmarks.geometry import geometry
from evsynth.errors import UserError
from evsynth.motion import captions
from evsynth.motion.gestures import read_gestures
from evsynth.motion.performance import FOREARM, perform
from evsynth.scene.studio import shoot
from evsynth.sources.dvs_gesture import CLASSES, SENSOR
from evsynth.sources.simulator import FURTHER_GESTURES
from evsynth.workspace.init import TEMPLATE

GESTURES = read_gestures(TEMPLATE / "gestures.yaml")
ONE = "salute:\n  tempo: 1\n  styles:\n    - right: {at: [20, 10, 20], path: [[0, 0, 0], [10, -5, 0]]}\n"


def shot(name, seed, noise=False, **traits):
    return shoot(GESTURES[name], traits, SENSOR, 2_000_000, np.random.default_rng(seed), noise=noise)


def test_the_file_starts_with_the_ten_in_their_order():
    assert list(GESTURES) == [*CLASSES, *FURTHER_GESTURES]


@pytest.mark.parametrize("name", CLASSES[1:7])
def test_arms_and_turns_follow_dvs128_gesture(name):
    for seed in range(3):
        shape = geometry(shot(name, seed, speed="fast"))
        assert (shape.x < 0) == name.startswith("right")
        assert "wave" in name or (shape.turn > 0) == ("counter" in name)


@pytest.mark.parametrize(
    ("trait", "low", "high", "measure", "factor"),
    [("speed", "slow", "fast", "tempo", 1.5), ("size", "small", "big", "extent", 1.3)],
)
def test_traits_change_the_motion(trait, low, high, measure, factor):
    a, b = (
        np.median([getattr(geometry(shot(CLASSES[3], seed, **{trait: value})), measure) for seed in range(3)])
        for value in (low, high)
    )
    assert b > factor * a


def test_noise_is_marked_and_can_be_switched_off():
    quiet, noisy = shot("air drums", 0), shot("air drums", 0, noise=True)
    assert not quiet.columns["noise"].any()
    assert 0.1 < noisy.columns["noise"].sum() / 2 / 128**2 < 1.2
    assert (~noisy.columns["noise"]).sum() == pytest.approx(len(quiet), rel=0.2)
    assert np.bincount(quiet.t % 5000 // 1000) == pytest.approx(len(quiet) / 5, rel=0.15)


@pytest.mark.parametrize("name", GESTURES)
def test_joints_move_smoothly_and_bones_keep_their_length(name):
    for seed in range(8):
        pose = perform(GESTURES[name], np.arange(400) / 200, 1, 1, np.random.default_rng(seed))
        for limb in (pose.right, pose.left):
            assert np.linalg.norm(limb.wrist - limb.elbow, axis=1) == pytest.approx(FOREARM, abs=0.01)
            assert np.linalg.norm(np.diff(limb.wrist, axis=0), axis=1).max() < 15


@pytest.mark.parametrize("name", CLASSES[3:7])
def test_phrases_follow_mirroring_and_reversing(name):
    side, _, turn = name.split()
    for phrase in GESTURES[name].says:
        assert set(captions.MARK.findall(phrase)) - {"their"} == {side, turn}


def test_captions_are_varied_and_leave_no_markup():
    examples = captions.examples(GESTURES, CLASSES, 3000, np.random.default_rng(0))
    assert len(examples) > 2800
    assert not [prompt for prompt in examples if set(prompt) & set("<>(){}|=")]
    assert {meaning.class_name for meaning in examples.values()} == {*CLASSES, None}
    slowly = [m.stated for prompt, m in examples.items() if "slowly" in prompt and m.class_name]
    assert slowly and all(stated["speed"] == "slow" for stated in slowly)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"# mine\n\n{text}\n\n",
        lambda text: text.replace("tempo", "Tempo").replace("right", "RIGHT").replace("at:", "At:"),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(ONE)
    (tmp_path / "saved.yaml").write_bytes(saved(ONE).encode())
    assert read_gestures(tmp_path / "saved.yaml") == read_gestures(tmp_path / "clean.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no list of gestures"),
        ("- salute", "no list of gestures"),
        (ONE.replace("tempo: 1", "tempo: 100"), "tempo"),
        (ONE.replace("at:", "att:"), "att"),
        (ONE.replace("[20, 10, 20]", "[20, 10]"), r"right\.at"),
        (ONE.replace("[20, 10, 20]", "[.nan, 10, 20]"), "finite"),
        (ONE.replace(", [10, -5, 0]", ""), "nothing moves"),
        (ONE + "other: {like: salut}", "no gesture above it"),
        (ONE + "other: {like: salute, mirror: yes}", "mirror"),
        (ONE + ONE.replace("salute", "Salute"), "twice"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "gestures.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_gestures(tmp_path / "gestures.yaml")


def test_recordings_are_not_taken_for_a_gesture_file(tmp_path):
    with pytest.raises(UserError, match="name their --source"):
        read_gestures(tmp_path)
