"""Whether a class's clips honour a prompt: which words would be false, and which are merely not shown."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from difflib import get_close_matches
from typing import NamedTuple

from evsynth.text.demands import HIDDEN, LEXICON, Demand, parse, stems
from evsynth.text.portraits import STUDIO, TRAIT_WORDS, Portrait
from evsynth.text.words import words

TOKEN = re.compile(rf"[^\W_]+(?:'[^\W_]+)?|{HIDDEN}+|[,.;:!?()]")
DETERMINERS = frozenset("a an the some his her their your my our its this that".split())  # noqa: SIM905
SUBJECTS = LEXICON["people"] | {"he", "she", "who", "someone", "somebody", "and", "while", "then", "or", ","}
MANNERS = frozenset(
    {"pace", "tempo", "speed", "rate", "rhythm", "movement", "motion", "stroke", "range", "arc"}
)
"""A phrase that ends in one of these tells how, and is no scenery."""
DESCRIBED = LEXICON["people"] | {"pace", "tempo", "speed"} | (LEXICON["clothes"] - LEXICON["actions"])
"""A word before one of these describes it."""
SIDES = frozenset({"left", "right", "clockwise", "anticlockwise", "counterclockwise"})
TYPO_LIKENESS = 0.82

Span = tuple[int, int]


class Fault(NamedTuple):
    aspect: str
    words: str


class Judgement(NamedTuple):
    faults: list[Fault]
    unshown: list[str]
    traits: dict[str, str]
    """Those that the prompt states outright, and that the generator obeys."""


def without_scenery(prompt: str, known: Set[str]) -> str:
    """The prompt without its props, bystanders and places, but for those that hold a `known` word."""
    parsed = parse(prompt)
    spans = [(d.start, d.end) for d in parsed.demands if d.aspect == "scenery"]
    for start, end in sorted([*spans, *_phrases(list(TOKEN.finditer(parsed.rest)), known)], reverse=True):
        if not _holds(prompt[start:end], known):
            prompt = prompt[:start] + prompt[end:]
    return re.sub(r" ?,( ?,)*", ",", " ".join(prompt.split())).strip(" ,")


def judge(
    prompt: str, portrait: Portrait, obeyed: Collection[str], rivals: Set[str] = frozenset()
) -> Judgement:
    """`obeyed` names the traits that the generator can set, and `rivals` the words of its other classes."""
    parsed = parse(prompt)
    false: list[Demand] = []
    unshown: list[Span] = []
    stated: dict[str, list[Demand]] = defaultdict(list)
    for demand in _with_both_sides(parsed.demands, portrait):
        if demand.aspect in obeyed:
            stated[demand.aspect].append(demand)
        elif demand.aspect in ("scenery", "speed", "size") or demand[:2] in STUDIO - portrait.shows:
            unshown.append((demand.start, demand.end))
        elif demand.aspect != "idiom" and demand[:2] not in portrait.shows:
            false.append(demand._replace(aspect="view") if demand.aspect in TRAIT_WORDS else demand)
    for demands in stated.values():
        if len({demand.value for demand in demands}) > 1:
            false += [demand._replace(aspect="order") for demand in demands]

    named = _holds(prompt, portrait.main) or any(
        demand.aspect == "side" and demand.value in portrait.main for demand in parsed.demands
    )
    tokens, own = list(TOKEN.finditer(parsed.rest)), portrait.main | portrait.also
    unshown += (phrases := list(_phrases(tokens, own)))
    loose = [token for token in tokens if not any(start <= token.start() < end for start, end in phrases)]
    # The learned reader would guess a side that is misspelt.
    misspelt = (token for token in tokens if token[0] not in own and _is_misspelt_side(token))
    false += [Demand("side", token[0], *token.span()) for token in misspelt]
    typos = {token[0] for token in loose if _is_typo(token[0], portrait.main | SIDES)}
    named = named or bool(typos)
    for at, token in enumerate(loose):
        before, after = (loose[n][0] if 0 <= n < len(loose) else "" for n in (at - 1, at + 1))
        word, forms = token[0], stems(token[0])
        if not word[0].isalnum() or word in typos or forms & (own if named else portrait.main):
            continue
        if _is_deed(word, before, after, rivals, named):
            false.append(Demand("action", word, *token.span()))
        elif not forms & (LEXICON["plain"] | LEXICON["prepositions"]):
            unshown.append(token.span())

    faults = [
        Fault(d.aspect, prompt[d.start : d.end]) for d in sorted(false, key=lambda demand: demand.start)
    ]
    traits = {name: demands[0].value for name, demands in stated.items()}
    return Judgement(list(dict.fromkeys(faults)), _quoted(prompt, unshown), traits)


def _with_both_sides(demands: Sequence[Demand], portrait: Portrait) -> list[Demand]:
    """Left here and right there are both, for a class that has both."""
    arms = {("side", "left"), ("side", "right")}
    both = ("side", "both") in portrait.shows and arms <= {demand[:2] for demand in demands}
    return [demand._replace(value="both") if both and demand[:2] in arms else demand for demand in demands]


def _is_deed(word: str, before: str, after: str, rivals: Set[str], named: bool) -> bool:
    """Whether a word that is not the class's own tells of something else that is done, or of another doer."""
    forms = stems(word)
    if word in LEXICON["people"] or (after in DESCRIBED and not word.endswith("ing")):
        return False
    if word in ("give", "get") and (not before or after in ("me", "us") or before in ("i", "we")):
        return False
    if word in LEXICON["plain"] or forms & LEXICON["harmless"]:
        return False
    if forms & (LEXICON["actions"] | LEXICON["limbs"] | LEXICON["animals"] | (rivals - LEXICON["plain"])):
        return True
    if any(forms & LEXICON[name] for name in ("plain", "prepositions", "clothes", "props")):
        return False
    # A word in no list is taken for a verb by its ending and its place.
    inflected = re.search("(ing|ed|wards?)$", word) or (re.search(r"[^su']s$", word) and before in SUBJECTS)
    return bool(inflected) or not (named or word.endswith("ly"))


def _is_misspelt_side(token: re.Match[str]) -> bool:
    """Before an arm, less likeness is enough."""
    before_arm = re.match(r"[ -](arm|hand)", token.string[token.end() :]) and not _is_listed(token[0])
    return _is_typo(token[0], SIDES) or bool(before_arm and get_close_matches(token[0], SIDES, 1, 0.74))


def _is_listed(word: str) -> bool:
    return any(stems(word) & listed for listed in LEXICON.values())


def _is_typo(word: str, main: Set[str]) -> bool:
    if len(word) < 4 or _is_listed(word):
        return False
    swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    alike = (get_close_matches(stem, main, 1, TYPO_LIKENESS) for stem in stems(word) if len(word) > 4)
    return any(stems(one) & main for one in swapped) or any(alike)


def _phrases(tokens: Sequence[re.Match[str]], own: Set[str]) -> Iterator[Span]:
    """Such as "in a red hat" or "holding a cup": a preposition, and words that are none of the class's."""
    at = 0
    while at < len(tokens):
        first, at = at, at + 1
        if tokens[first][0] not in LEXICON["prepositions"]:
            continue
        end = at + 2 * ([token[0] for token in tokens[at : at + 2]] == ["front", "of"])
        end += end < len(tokens) and tokens[first][0] == "next" and tokens[end][0] == "to"
        determined = end < len(tokens) and tokens[end][0] in DETERMINERS
        start = end = end + determined
        while end < len(tokens) and _is_thing(tokens[end][0], own, end == start, determined):
            end += 1
        if end > start and not (end < len(tokens) and stems(tokens[end][0]) & MANNERS):
            yield tokens[first].start(), tokens[end - 1].end()
            at = end


def _is_thing(word: str, own: Set[str], is_first: bool, determined: bool) -> bool:
    """After "a" comes a noun, such as "a box", but further on "boxes" or "boxing" is the sentence's verb."""
    forms = stems(word)
    if not word[0].isalnum() or forms & (own | MANNERS | LEXICON["limbs"]) or word in LEXICON["prepositions"]:
        return False
    if forms & LEXICON["plain"]:
        return is_first and word in LEXICON["people"]
    if forms & LEXICON["actions"]:
        return determined and (is_first or word in LEXICON["actions"])
    return (is_first and determined) or not word.endswith(("ing", "ly")) or word in LEXICON["harmless"]


def _holds(text: str, known: Set[str]) -> bool:
    return any(stems(word) & known for word in words(text))


def _quoted(prompt: str, spans: Sequence[Span]) -> list[str]:
    """The words of the spans, of which neighbours are joined."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if runs and not prompt[runs[-1][1] : start].strip(" -"):
            start = runs.pop()[0]
        runs.append((start, end))
    return [prompt[start:end] for start, end in runs]
