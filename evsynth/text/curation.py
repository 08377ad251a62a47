"""Sorting prompts into those to train on, those to evaluate on, and those to drop."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from evsynth.errors import UserError
from evsynth.holdout import is_set_aside
from evsynth.text.encoder import TextEncoder
from evsynth.text.prompt_table import Prompt
from evsynth.text.stray import stray_words
from evsynth.text.words import words


def curate(prompts: Mapping[str, Sequence[str]], encoder: TextEncoder, held_out_share: float) -> list[Prompt]:
    """Give every prompt a status, and every dropped one its reason. Each class keeps one to train on."""
    classes_of: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for name, wordings in prompts.items():
        for prompt in wordings:
            if not encoder.fits(prompt):
                raise UserError(f"The prompt {prompt[:200]!r} of class {name!r} {encoder.too_long}.")
            classes_of[tuple(words(prompt))].add(name)
    stray = set(stray_words(prompts, encoder))

    curated = []
    for name, wordings in prompts.items():
        reasons = _duplicates(name, wordings, classes_of)
        if all(reasons):
            raise UserError(f"No prompt of class {name!r} is its own ({reasons[0]}). Write some that are.")
        with_stray = [
            reason or _stray(prompt, stray) for prompt, reason in zip(wordings, reasons, strict=True)
        ]
        reasons = reasons if all(with_stray) else with_stray
        # Going by position sets the same wordings aside in every class of a file that repeats its patterns.
        first_kept = reasons.index(None)
        for position, (prompt, reason) in enumerate(zip(wordings, reasons, strict=True)):
            held_out = position > first_kept and is_set_aside(position, held_out_share)
            curated.append(
                Prompt(prompt, name, "dropped" if reason else "held_out" if held_out else "train", reason)
            )
    return curated


def _duplicates(
    name: str, wordings: Sequence[str], classes_of: Mapping[tuple[str, ...], set[str]]
) -> list[str | None]:
    """Why each prompt repeats another, letter case and punctuation aside; None where it does not."""
    first: dict[tuple[str, ...], str] = {}
    reasons: list[str | None] = []
    for prompt in wordings:
        key = tuple(words(prompt))
        if others := classes_of[key] - {name}:
            reasons.append(f"duplicate of a prompt of class {min(others)!r}")
        else:
            reasons.append(f"duplicate of {first[key]!r}" if key in first else None)
        first.setdefault(key, prompt)
    return reasons


def _stray(prompt: str, stray: set[str]) -> str | None:
    return next((f"stray word {word!r}" for word in words(prompt) if word in stray), None)
