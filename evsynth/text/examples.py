"""What the reader learns from: a workspace's prompts, rewordings of them, and prompts to refuse."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from evsynth import chance
from evsynth.text.encoder import TextEncoder
from evsynth.text.words import FOREIGN, FRAMES, ORDINARY, UNRELATED, key_words, replace_words, words

SAME_MEANING = 0.93


def reader_examples(
    prompts: Mapping[str, Sequence[str]], encoder: TextEncoder, count: int, rng: np.random.Generator
) -> dict[str, str | None]:
    """Prompts with the class that each asks for, or None where it asks for none."""

    pick = partial(chance.pick, rng=rng)

    def inserted(prompt: str, extras: Sequence[str]) -> str:
        parts = prompt.split()
        for extra in extras:
            parts.insert(int(rng.integers(len(parts) + 1)), extra)
        return " ".join(parts)

    own: dict[str, str | None] = {prompt: name for name, wordings in prompts.items() for prompt in wordings}
    keys = key_words(prompts)
    used = {word for prompt in own for word in words(prompt)}
    harmless = [word for word in ORDINARY if not any(word in held for held in keys.values())]
    foreign = [word for word in FOREIGN if word not in used] + [""] * (len(FOREIGN) // 4)

    nearness = (encoder.summaries(UNRELATED) @ encoder.summaries(list(own)).T).amax(1)
    unrelated = [prompt for prompt, near in zip(UNRELATED, nearness, strict=True) if near < SAME_MEANING]
    examples: dict[str, str | None] = dict.fromkeys(unrelated + [pick(FRAMES).format(p) for p in unrelated])
    scenes = [prompt for prompt in unrelated if len(set(words(prompt)) - set(ORDINARY) - used) >= 2]

    for name, wordings in prompts.items():
        rivals = sorted({word for other in keys.values() for word in other} - set(keys[name]))
        for _ in range(-(-count // len(prompts))):
            prompt = pick(wordings)
            examples[pick(FRAMES).format(prompt)] = name
            examples[inserted(prompt, [pick(harmless) for _ in range(rng.integers(1, 5))])] = name
            if not (held := [word for word in keys[name] if word in words(prompt)]):
                continue
            # Near misses: two classes at once, a key word in another scene, the sentence about another thing.
            kind = rng.random()
            if kind < 0.25 and rivals and len(held) == 1:
                pair = rng.permutation([held[0], pick(rivals)])
                miss = replace_words(prompt, {held[0]: pick([" ", " and ", " or ", " and a "]).join(pair)})
            elif kind < 0.45 and scenes:
                miss = inserted(pick(scenes), [pick(held)])
            else:
                miss = replace_words(prompt, {word: pick(foreign) for word in held})
            examples[pick(FRAMES).format(miss) if rng.random() < 0.5 else miss] = None
    return {prompt: name for prompt, name in (examples | own).items() if encoder.fits(prompt)}
