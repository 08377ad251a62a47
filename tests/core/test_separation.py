from collections import Counter

import numpy as np
import pytest

from evsynth.formats.dataset import Dataset, write_dataset
from evsynth.formats.rows import Row
from evsynth.quality.copies import LONE_THRESHOLD, CopyDetector
from evsynth.quality.separation import Pair, cross_validated, inseparable, summary


class Nearest:
    """Takes a clip for the class of the training clip with the nearest number of events."""

    def __init__(self, clips, _fold=0):
        self.classes, self.rows = clips.classes, clips.split("train")

    def probabilities(self, clip):
        gaps = [
            min(abs(r.n_events - len(clip)) for r in self.rows if r.class_name == c) for c in self.classes
        ]
        return 1 / (1 + np.array(gaps))


@pytest.fixture
def source(tmp_path, random_clip):
    def source(sizes, group=lambda at: None, split=lambda at: "train"):
        clips = (
            (random_clip(n=n), Row(label=label, split=split(at), group=group(at)))
            for label, own in enumerate(sizes.values())
            for at, n in enumerate(own)
        )
        write_dataset(tmp_path, clips, list(sizes), {})
        return Dataset(tmp_path)

    return source


def measured(real, trained=Nearest):
    return summary(cross_validated(Nearest(real), real, trained), real.classes)


def test_classes_that_only_memory_separates_are_named(source):
    real = source({"a": [10, 30, 50, 70], "b": [20, 40, 60, 80], "c": [500, 510, 520, 530]})
    result = measured(real)
    assert [line[:11] for line in inseparable(result["doubtful"])] == ["'a' and 'b'"] and result[
        "validation_clips"
    ] == 12


@pytest.mark.parametrize(("mixed", "stops"), [(25, True), (3, False)])
def test_a_doubtful_pair_stops_when_its_candidates_are_taken_for_each_other(mixed, stops):
    candidates = [Row(class_name="a", predicted_class="b" if n < mixed else "a") for n in range(29)]
    assert bool(list(inseparable([Pair("a", "b", 0.8, 8, 10)], candidates))) == stops


def test_no_fold_learns_from_the_person_that_it_is_scored_on(source):
    real, learned = source({"a": range(10, 16), "b": range(90, 96)}, lambda at: f"p{at // 2}"), []

    def trained(clips, fold):
        learned.append(Counter(row.group for row in clips.rows))
        return Nearest(clips)

    assert measured(real, trained) == {"validation_accuracy": 1, "validation_clips": 12, "doubtful": []}
    assert [list(counts.values()) for counts in learned] == [[4, 4]] * 3


def test_one_person_or_one_clip_is_still_measured(source):
    real = source({"a": [10, 11, 12], "b": [90], "c": [90]}, lambda at: "p")
    assert measured(real) == {
        "validation_accuracy": 1,
        "validation_clips": 3,
        "doubtful": [("b", "c", 0, 0, 2)],
    }


def test_enough_validation_clips_train_nothing(source):
    real = source(
        {"a": range(10, 17), "b": range(90, 97)}, split=lambda at: "validation" if at > 1 else "train"
    )
    assert measured(real, None)["validation_clips"] == 10


@pytest.mark.parametrize("twins", [1, 12])
@pytest.mark.parametrize("kept", [slice(None), slice(5, None)])
def test_a_recording_that_is_there_twice_does_not_lower_the_copy_threshold(bars, tmp_path, twins, kept):
    def threshold(name, clips):
        write_dataset(tmp_path / name, ((clip, Row(label=0, split="train")) for clip in clips), ["a"], {})
        return CopyDetector(Dataset(tmp_path / name), 200_000).threshold

    clips = [bars.clip(row) for row in bars.rows[:12]]
    again = [clip.select(kept) for clip in clips[:twins]]
    assert threshold("twice", clips + again) == pytest.approx(threshold("once", clips), rel=0.1)
    assert threshold("lone", [clips[0], again[0]]) == LONE_THRESHOLD
