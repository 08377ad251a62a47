"""Sentences for gestures and their traits, and sentences for what is no gesture.

A phrase starts with a verb, as in "wave <their> <right> hand", or with = and is then a noun phrase. In
brackets, `|` parts choices. <right>, <left>, <clockwise> and <counter-clockwise> follow mirroring.
"""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from evsynth.chance import pick
from evsynth.motion.gestures import OPPOSITE, Gesture
from evsynth.traits import Meaning

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
TRAITS: dict[str, list[str]] = {name: list(values) for name, values in _WORDS["traits"].items()}
CHOICE = re.compile(r"\(([^()]*)\)")
MARK = re.compile(r"<([\w-]+)>")
SIDE = re.compile("<(left|right)>")
UNSERVED = {
    "other_actions": 0.21,
    "happenings": 0.07,
    "others": 0.025,
    "beyond": 0.015,
    "groups": 0.007,
    "denials": 0.005,
}
"""Lists in `captions.toml`, and the share of the reader's examples that each makes."""
VAGUE = 0.05
"""The share of the reader's examples that leave out an arm or a direction, which any will then satisfy."""


def some_traits(rng: np.random.Generator, chances: Mapping[str, float]) -> dict[str, str]:
    """Each trait with its chance. A middling value is stated half as often as an extreme."""
    stated = {}
    for name, values in TRAITS.items():
        if rng.random() < chances[name]:
            stated[name] = pick([*values, values[0], values[-1]], rng)
    return stated


def caption(name: str, gesture: Gesture, stated: Mapping[str, str], rng: np.random.Generator) -> str:
    return _sentence(_phrase(name, gesture, rng), pick(_WORDS["people"], rng), stated, rng)


def examples(
    gestures: Mapping[str, Gesture], classes: Sequence[str], count: int, rng: np.random.Generator
) -> dict[str, Meaning]:
    """About `count` prompts as users might type them. Some of each kind in `UNSERVED` are to be refused, and
    so are those for a gesture that is not among `classes`."""
    made: dict[str, Meaning] = {}
    kinds = rng.choice([*UNSERVED, "gesture"], count, p=[*UNSERVED.values(), 1 - sum(UNSERVED.values())])
    for kind in kinds:
        name, stated = pick(list(gestures), rng), some_traits(rng, dict.fromkeys(TRAITS, 0.22))
        served, phrase = kind == "gesture" and name in classes, _phrase(name, gestures[name], rng)
        if kind in ("other_actions", "happenings"):
            phrase = pick(_WORDS[kind], rng)
        elif kind in ("others", "denials") and phrase.startswith("="):
            phrase = "wave"
        elif served and name in _WORDS["vague"] and rng.random() < 6 * VAGUE:
            phrase = pick(_WORDS["vague"][name], rng)
        elif served and rng.random() < VAGUE:
            phrase = MARK.sub(
                lambda mark: "" if mark[1] != "their" and rng.random() < 0.7 else mark[0], phrase
            )
        subjects = {"others": "others", "happenings": "others", "groups": "groups"}.get(kind, "people")
        shapes = _WORDS["denials"] if kind == "denials" else None
        sentence = _sentence(phrase, pick(_WORDS[subjects], rng), stated, rng, subjects != "people", shapes)
        if kind == "beyond":
            other = pick(list(gestures), rng)
            second = _sentence(_phrase(other, gestures[other], rng), "", {}, rng)
            sentence = _chosen(pick(_WORDS[kind], rng), rng).format(sentence, second)
        if (side := SIDE.search(phrase)) and rng.random() < 0.06:
            sentence = _chosen(pick(_WORDS["other_arm"], rng), rng).format(sentence, OPPOSITE[side[1]])
        if rng.random() < 0.3:
            sentence = _chosen(pick(_WORDS["settings"], rng), rng).replace("{}", sentence)
        made[sentence + pick(["", "", "", "."], rng)] = Meaning(name, stated) if served else Meaning(None)
    return made


def _phrase(name: str, gesture: Gesture, rng: np.random.Generator) -> str:
    return pick(gesture.says, rng) if gesture.says and rng.random() > 0.04 else f"={name}"


def _sentence(
    phrase: str,
    subject: str,
    stated: Mapping[str, str],
    rng: np.random.Generator,
    named: bool = False,
    shapes: Sequence[str] | None = None,
) -> str:
    """With `named`, the subject is never left out."""
    phrase, subject = _chosen(phrase, rng), _chosen(subject, rng)
    before: list[str] = []
    after: list[str] = []
    is_noun = phrase.startswith("=")
    for name in rng.permutation(list(stated)):
        forms = _WORDS["traits"][name][stated[name]]
        form = pick([form for form in forms if form != ("adverb" if is_noun else "adjective")], rng)
        words = _chosen(pick(forms[form], rng), rng)
        if name in ("place", "distance") and form == "tail" and rng.random() < 0.2:
            subject, named = f"{subject} {words}", True
            continue
        (before if form == "adjective" or (form == "adverb" and rng.random() < 0.5) else after).append(words)
    how, shape = " ".join(before), pick(shapes or _WORDS["noun_shapes" if is_noun else "verb_shapes"], rng)
    if named and not shapes and "{who}" not in shape:
        shape = "{who} " + ("with {how} {rest}" if is_noun else "{how} {does} {rest}")
    verb, _, rest = ("", "", phrase[1:]) if is_noun else phrase.partition(" ")
    parts = {"who": subject, "how": how, "do": verb, "does": _third_person(verb), "doing": _participle(verb)}
    text = _chosen(shape, rng).format(**parts, rest=rest)
    for words in after:
        leads = rng.random() < 0.12
        text = f"{words}, {text}" if leads else f"{text}{pick([' ', ' ', ', '], rng)}{words}"
    text = MARK.sub(lambda mark: _chosen(pick(_WORDS["marks"].get(mark[1], [mark[0]]), rng), rng), text)
    return " ".join(text.split()).replace(" ,", ",")


def _third_person(verb: str) -> str:
    return re.sub(r"(?<=[^aeiou])ys$", "ies", re.sub(r"(s|x|ch|sh|o)$", r"\1e", verb) + "s")


def _participle(verb: str) -> str:
    stem = re.sub(r"^([^aeiou]*[aeiou]([bdgmnpt]))$", r"\1\2", verb)
    return re.sub(r"(?<=[^ei])e$", "", re.sub("ie$", "y", stem)) + "ing"


def _chosen(template: str, rng: np.random.Generator) -> str:
    while CHOICE.search(template):
        template = CHOICE.sub(lambda choice: pick(choice[1].split("|"), rng), template)
    return template
