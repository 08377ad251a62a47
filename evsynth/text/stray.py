"""Words that drag prompts together whatever their class, like the "toon" of the Text-to-Events paper.

Geometry alone cannot find them: "numeral" gathers its prompts more tightly than "toon" does, and is
wanted. So a word is stray when three things hold. It is scattered over classes that have nothing in
common. X-CLIP puts it among foreign subjects and styles, not among ordinary descriptive words. And it
moves the embeddings of all its prompts one way.
"""

from collections.abc import Mapping, Sequence

from sklearn.linear_model import LogisticRegression

from evsynth.text.encoder import TextEncoder
from evsynth.text.words import FOREIGN, ORDINARY, key_words, replace_words, word_shares, words

MIN_PROMPTS = 3
MAX_SHARE = 0.75
MIN_FOREIGNNESS = 0.55
MIN_PULL = 0.2
PULL_SAMPLE = 32


def stray_words(prompts: Mapping[str, Sequence[str]], encoder: TextEncoder) -> list[str]:
    keys = key_words(prompts)
    scattered = _scattered(prompts, keys)
    if not scattered:
        return []
    wanted = ORDINARY + sorted({word for used in keys.values() for word in used})
    foreign = [word for word in FOREIGN if word not in wanted]
    probe = LogisticRegression(C=30, class_weight="balanced", max_iter=1000)
    probe.fit(encoder.summaries(wanted + foreign).numpy(), [0] * len(wanted) + [1] * len(foreign))
    foreignness = probe.predict_proba(encoder.summaries(scattered).numpy())[:, 1]
    every = [prompt for wordings in prompts.values() for prompt in wordings]
    return [
        word
        for word, score in zip(scattered, foreignness, strict=True)
        if score >= MIN_FOREIGNNESS and _pull(word, every, encoder) >= MIN_PULL
    ]


def _scattered(prompts: Mapping[str, Sequence[str]], keys: Mapping[str, list[str]]) -> list[str]:
    """Words that several classes use now and then, unless a key word such as "clockwise" ties them."""
    shares = {name: word_shares(wordings) for name, wordings in prompts.items()}
    scattered = []
    for word in sorted({word for used in shares.values() for word in used} - set(ORDINARY)):
        users = {name: used[word] for name, used in shares.items() if word in used}
        uses = round(sum(share * len(prompts[name]) for name, share in users.items()))
        common = set.intersection(*(set(keys[name]) for name in users)) - {word}
        if (
            word.isalpha()
            and len(users) > 1
            and uses >= MIN_PROMPTS
            and max(users.values()) <= MAX_SHARE
            and not common
        ):
            scattered.append(word)
    return scattered


def _pull(word: str, prompts: Sequence[str], encoder: TextEncoder) -> float:
    """The length of the step that the word's prompts share, between their embeddings without and with it."""
    holders = [prompt for prompt in prompts if word in words(prompt)]
    holders = holders[:: -(-len(holders) // PULL_SAMPLE)]
    without = [replace_words(prompt, {word: ""}) for prompt in holders]
    return (encoder.summaries(holders) - encoder.summaries(without)).mean(0).norm().item()
