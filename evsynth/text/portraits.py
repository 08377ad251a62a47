"""What is true of every clip of a class. A generator hands one of these to `honouring.judge`."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from evsynth.text.demands import LEXICON, parse, stems
from evsynth.text.words import words

STUDIO = frozenset({("view", "front"), ("posture", "standing")})
"""How the simulator films every gesture."""
LIGHT_VERBS = frozenset({"play", "give", "take", "get"})
"""Beside a class's own word these add nothing, as in "gives a wave"."""
TRAIT_WORDS = {
    "speed": {"slow": "slowly", "medium": "at a medium pace", "fast": "quickly"},
    "size": {size: f"with {size} movements" for size in ("small", "big")}
    | {"medium": "with medium-sized movements"},
    "place": {side: f"on the {side} of the picture" for side in ("left", "right")}
    | {"centre": "in the centre of the picture"},
    "distance": {"near": "near the camera", "far": "far from the camera"},
}


class Portrait(NamedTuple):
    name: str
    action: str
    """The caption of a clip of which nothing more is known."""
    shows: frozenset[tuple[str, str]]
    """The aspect and the value of each demand that holds."""
    main: frozenset[str]
    """Words that name what is done."""
    also: frozenset[str] = frozenset()
    """Words that are true only beside one of those."""

    def caption(self, traits: Mapping[str, str]) -> str:
        return ", ".join([self.action, *(TRAIT_WORDS[name][value] for name, value in traits.items())])


def portraits(source: str | None, prompts: Mapping[str, Sequence[str]]) -> dict[str, Portrait]:
    """For the classes of a model that has learned from the source of that name, given their prompts.

    Only a recording's maker knows what it shows, so its class's prompts are believed. Of a simulated gesture
    they tell only what is done, and with which arm.
    """
    made = {}
    for name, own in prompts.items():
        told = _told(name, own)
        shipped = _gestures().get(name) if source in ("simulator", "dvs-gesture") else None
        if source == "simulator":
            arms = frozenset(demand for demand in told.shows if demand[0] in ("side", "action"))
            told = shipped or told._replace(action=f"a person performs the gesture {name}", shows=arms)
            told = told._replace(shows=told.shows | STUDIO)
        elif shipped:
            told = shipped._replace(shows=shipped.shows | told.shows, also=shipped.also | told.main)
        elif source == "n-mnist":
            told = told._replace(action=f"the handwritten digit {name}")
        made[name] = told
    return made


def _told(name: str, prompts: Iterable[str]) -> Portrait:
    texts = [name, *prompts]
    shows = {(demand.aspect, demand.value) for text in texts for demand in parse(text).demands}
    shows |= {("side", "one")} if shows & {("side", "left"), ("side", "right")} else set()
    used = {word for text in texts for word in words(text) if not stems(word) & LEXICON["plain"]}
    main, also = frozenset().union(words(name), *map(stems, used)), LIGHT_VERBS
    # Whoever filmed "clap", it takes both hands and is also called applause.
    if alike := [gesture for gesture in _gestures().values() if _is_named_like(name, gesture.name)]:
        shows |= frozenset.intersection(*(gesture.shows for gesture in alike)) & {("side", "both")}
        main |= frozenset.intersection(*(gesture.main for gesture in alike))
        also |= frozenset.intersection(*(gesture.also for gesture in alike))
    return Portrait(name, name, frozenset(shows), main, also)


def _is_named_like(name: str, other: str) -> bool:
    """Whether the other name has all of its telling words."""
    known = frozenset().union(*map(stems, words(other)))
    telling = [stems(word) for word in words(name) if not stems(word) & LEXICON["plain"]]
    return bool(telling) and all(forms & known for forms in telling)


@cache
def _gestures() -> dict[str, Portrait]:
    text, found = Path(__file__).with_name("gestures.toml").read_text("utf-8"), {}
    for side, turn in product(("right", "left"), ("clockwise", "counter-clockwise")):
        for name, entry in tomllib.loads(text.replace("<side>", side).replace("<turn>", turn)).items():
            shows = frozenset(tuple(demand.split(":")) for demand in entry["shows"].split())
            main, also = (frozenset(entry[key].split()) for key in ("main", "also"))
            found[name] = Portrait(name, entry["caption"], shows, main, also)
    return found
