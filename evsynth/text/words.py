"""The words of prompts: which of them define a class, and which belong in a prompt at all."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

WORD = re.compile(r"[^\W_]+")
KEY_SHARE = 0.2

_vocabulary = tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text("utf-8"))
ORDINARY: list[str] = _vocabulary["ordinary"].split()
FOREIGN: list[str] = _vocabulary["foreign"].split()
FRAMES: list[str] = _vocabulary["frames"]
STARTERS: list[str] = _vocabulary["starters"]
UNRELATED: list[str] = _vocabulary["unrelated"]


def words(prompt: str) -> list[str]:
    return WORD.findall(prompt.casefold())


def replace_words(prompt: str, replacements: Mapping[str, str]) -> str:
    return " ".join(WORD.sub(lambda word: replacements.get(word[0].casefold(), word[0]), prompt).split())


def word_shares(prompts: Sequence[str]) -> dict[str, float]:
    """The share of the prompts that holds each word."""
    counts = Counter(word for prompt in prompts for word in dict.fromkeys(words(prompt)))
    return {word: count / len(prompts) for word, count in counts.items()}


def key_words(prompts: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """For each class, the words that it uses often and that half of the classes or more never use."""
    shares = {name: word_shares(wordings) for name, wordings in prompts.items()}
    reach = Counter(word for used in shares.values() for word in used)
    return {
        name: [word for word, share in used.items() if share >= KEY_SHARE and 2 * reach[word] <= len(shares)]
        for name, used in shares.items()
    }
