import socket

import numpy as np
import pytest
from huggingface_hub import close_session

from evsynth.errors import UserError
from evsynth.sources.catalogue import SOURCES
from evsynth.text.curation import curate
from evsynth.text.encoder import TextEncoder
from evsynth.text.prompt_file import read_prompts
from evsynth.text.prompt_map import prompt_map
from evsynth.text.prompt_table import by_class
from evsynth.workspace.init import TEMPLATE

DIGITS = read_prompts(TEMPLATE / "prompts/n-mnist.yaml", SOURCES["n-mnist"].classes)
MOTIONS = [
    *(f"waving the {side} hand" for side in ("left", "right")),
    *(f"turning the {side} arm {way}clockwise" for side in ("left", "right") for way in ("", "counter ")),
    "clapping",
    "playing air guitar",
]
WORDINGS = [
    "a person is {}",
    "someone {}",
    "front view of a woman {}",
    "{}",
    "a seated gentleman {} indoors",
    "a child is {} slowly",
    "a performer keeps {} enthusiastically",
    "a student {} in front of a camera",
    "footage shows a fellow swiftly {}",
    "a kid demonstrates {}",
]
GESTURES = {
    motion: [wording.format(motion) for wording in WORDINGS]
    + [f"{motion} like a windmill"] * ("arm" in motion)
    for motion in MOTIONS
}


def dropped(prompts, encoder):
    return {p.prompt: p.reason for p in curate(prompts, encoder, 0.2) if p.status == "dropped"}


def test_the_shipped_prompts_all_stay_and_whole_wordings_are_set_aside(encoder):
    curated = curate(DIGITS, encoder, 0.2)
    for name, wordings in DIGITS.items():
        assert len(by_class(curated, "train")[name]) == 36
        assert by_class(curated, "held_out")[name] == wordings[4::5]


def test_a_cached_text_model_loads_with_no_network(encoder, monkeypatch):
    asked = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address, **_: asked.append(address) or [])
    close_session()
    assert TextEncoder(encoder.model).summaries(["a wave"]).equal(encoder.summaries(["a wave"]))
    assert not asked


def test_classes_that_differ_by_one_word_lose_nothing(encoder):
    assert dropped(GESTURES, encoder) == {}


@pytest.mark.parametrize(
    ("prompts", "word", "pattern", "per_class"),
    [
        (DIGITS, "toon", "{word} {prompt}", 4),
        (DIGITS, "zxqv", "{prompt} {word}", 1),
        (GESTURES, "toon", "{prompt}, {word}", 2),
        (GESTURES, "pixar", "a {word} {prompt}", 3),
    ],
)
def test_a_planted_word_takes_its_prompts_and_no_others(encoder, prompts, word, pattern, per_class):
    rng = np.random.default_rng(0)
    planted = {
        name: [pattern.format(word=word, prompt=p) for p in rng.choice(wordings, per_class, replace=False)]
        for name, wordings in prompts.items()
    }
    found = dropped({name: wordings + planted[name] for name, wordings in prompts.items()}, encoder)
    assert found == {prompt: f"stray word {word!r}" for wordings in planted.values() for prompt in wordings}


def test_a_strange_word_that_names_classes_stays(encoder):
    prompts = {
        side: [f"a banana {verb} {side}" for verb in ("moves", "rolls", "goes")] for side in ("left", "right")
    }
    assert dropped(prompts, encoder) == {}


def test_duplicates_go_with_their_reason(encoder):
    prompts = {"up": ["going up", "Going  UP!", "a lift"], "down": ["a lift", "going down"]}
    assert [p.reason for p in curate(prompts, encoder, 0.2)] == [
        None,
        "duplicate of 'going up'",
        "duplicate of a prompt of class 'down'",
        "duplicate of a prompt of class 'up'",
        None,
    ]
    with pytest.raises(UserError, match="No prompt of class 'down' is its own"):
        curate(prompts | {"down": ["a lift"]}, encoder, 0.2)


def test_a_long_prompt_is_refused_and_not_cut(encoder):
    with pytest.raises(UserError, match=r"class 'up' is longer than"):
        curate({"up": ["up and " * 50]}, encoder, 0.2)


def test_the_map_keeps_like_prompts_together(encoder):
    places = prompt_map(encoder.summaries(GESTURES["clapping"] + DIGITS["3"][:10]).numpy(), 0)
    nearest = np.argsort(np.linalg.norm(places[:, None] - places, axis=2), axis=1)[:, 1]
    assert np.mean((nearest < 10) == (np.arange(20) < 10)) >= 0.9


@pytest.mark.parametrize(
    "content",
    [
        b'"7":\n  - seven\n  - 7\nLeft wave:\n  - no\n',
        b"\xef\xbb\xbf# notes\r\n\r\n7:\r\n- seven  \r\n-\r\n- '7'\r\nleft_wave: [no]\r\n",
        "---\nLEFT-WAVE:\n    - no\n7:\n    - seven\n    - 7\n".encode("utf-16"),
    ],
)
def test_prompt_files_as_people_save_them(tmp_path, content):
    (tmp_path / "p.yaml").write_bytes(content)
    assert read_prompts(tmp_path / "p.yaml", ["7", "Left wave"]) == {"7": ["seven", "7"], "Left wave": ["no"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a:\n  - x\nb:\n", "no prompts for class 'b'"),
        ("", "no prompts for class 'a', 'b'"),
        ("a: [x]\nb: [y]\nc: [z]\n", "'c' is no class"),
        ("a: [x]\nb:\n  - digit: 7\n", "class 'b' has the entry .* quotes"),
        ("a: [x]\nb:\n  one\n  two\n", "class 'b' are no list"),
        ("a: [x]\nb: [y]\na: [z]\n", "duplicate key"),
        ("a:\n\t- x\n", "line 2"),
        ("- x\n", "names no classes"),
    ],
)
def test_faults_in_a_prompt_file_are_named(tmp_path, content, message):
    (tmp_path / "p.yaml").write_text(content)
    with pytest.raises(UserError, match=rf"(?s)p\.yaml.*{message}"):
        read_prompts(tmp_path / "p.yaml", ["a", "b"])
