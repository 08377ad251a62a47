"""What a prompt demands of a clip, whichever generator is to make it: a side, a count, an order, a posture, a
view, a light, and traits such as a speed. `phrases.toml` holds the patterns."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

HIDDEN = "¦"
"""Stands in for each character of the words that a pattern has matched."""
ENDINGS = ("'s", "s", "es", "ed", "ing", "ings", "in")
NUMERALS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
LEXICON = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text("utf-8")).items()
}


class Demand(NamedTuple):
    aspect: str
    value: str
    start: int
    end: int


class Parsed(NamedTuple):
    demands: tuple[Demand, ...]
    """With them come the idioms and the scenery, as aspects of those names."""
    rest: str
    """The prompt in lower case, at its own length, with all of those hidden."""


@lru_cache(maxsize=4096)
def parse(prompt: str) -> Parsed:
    rest = "".join(_plain(character) for character in prompt)
    demands = []
    for aspect, value, pattern in _rules():
        for match in pattern.finditer(rest):
            start, end = match.span("words")
            demands.append(Demand(aspect, value or _value(match["words"]), start, end))
            rest = rest[:start] + HIDDEN * (end - start) + rest[end:]
    return Parsed(tuple(sorted(demands, key=lambda demand: demand.start)), rest)


@lru_cache(maxsize=65_536)
def stems(word: str) -> frozenset[str]:
    """The word, and each plain form that it could be an inflection of."""
    found = {word}
    for ending in ENDINGS:
        stem = word.removesuffix(ending)
        # "swings" is no form of "sw", nor "cabin" of "cab".
        if stem != word and re.search("[aeiouy]", stem) and len(stem) > (3 if ending == "in" else 1):
            single = stem[:-1] if stem[-1] == stem[-2] else stem
            found |= {stem} if ending in ("s", "'s") else {stem, single, stem + "e", re.sub("i$", "y", stem)}
    return frozenset(found)


def _plain(character: str) -> str:
    if character.isspace() or character in "_\N{HYPHEN}\N{NON-BREAKING HYPHEN}":
        return " "
    return {"’": "'", "`": "'"}.get(character, character.lower()[0])


def _value(words: str) -> str:
    """The same for "seven" and "7", and for "stop" and "stops"."""
    if words in NUMERALS:
        return str(NUMERALS.index(words))
    return " ".join(re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word) for word in re.findall(r"[\w.]+", words))


@cache
def _rules() -> list[tuple[str, str | None, re.Pattern[str]]]:
    phrases = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))
    names = phrases["patterns"] | {name.upper(): f"({'|'.join(sorted(LEXICON[name]))})" for name in LEXICON}

    def expanded(pattern: str) -> str:
        return re.sub(r"<([A-Z]+)>", lambda name: expanded(names[name[1]]), pattern)

    def compiled(rule: dict[str, str]) -> re.Pattern[str]:
        whole = (
            rf"\b{rule.get('after', '')}(?P<words>{'|'.join(rule['pattern'].strip().splitlines())})(?<!\w\B)"
        )
        # Groups that capture would only cost time.
        return re.compile(re.sub(r"(?<!\\)\((?!\?)", "(?:", expanded(whole)).replace(" ", "[ -]"))

    return [(rule["aspect"], rule.get("value"), compiled(rule)) for rule in phrases["rules"]]
