"""From words to what the denoiser is conditioned on, and to a true caption."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from evsynth.latent.model import Model
from evsynth.latent.parts import DENOISERS
from evsynth.synthesis.generator import Request
from evsynth.text.encoder import TextEncoder
from evsynth.text.honouring import Fault, judge, without_scenery
from evsynth.text.portraits import portraits
from evsynth.text.words import words
from evsynth.training.device import one_thread
from evsynth.traits import choices

NEAREST = 3
SEVERAL = 0.85
"""A prompt that fits several classes, as "someone waves" does, is served if they add up to this."""


class _Guess(NamedTuple):
    """What the learned reader makes of a text."""

    text: str
    nearest: list[str]
    stated: dict[str, str]
    sure: bool


class Prompter:
    def __init__(self, model: Model, prompts: Mapping[str, Sequence[str]] | None = None) -> None:
        """`prompts` are the workspace's, which tell what its own classes show."""
        self.model, self.encoder = model, TextEncoder(model.text_model)
        source = (model.config.provenance.get("source") or {}).get("name")
        self.portraits = portraits(source, {name: (prompts or {}).get(name, []) for name in model.classes})
        self._known = frozenset[str]().union(*(portrait.main for portrait in self.portraits.values()))
        self._names = frozenset(word for name in model.classes for word in words(name))

    @torch.no_grad()
    @one_thread()
    def read(self, prompts: Sequence[str]) -> list[Request]:
        """Read each prompt by its words alone. A refused one gets the class nearest to it."""
        texts = [prompt if self.encoder.fits(prompt) else "" for prompt in prompts]
        # Scenery can make the reader refuse a prompt, and now and then it holds what the reader needs.
        cores = [without_scenery(text, self._known) for text in texts]
        guessed = self._guesses(list(dict.fromkeys(cores)))
        if whole := [
            text for core, text in zip(cores, texts, strict=True) if text != core and not guessed[core].sure
        ]:
            guessed |= self._guesses(whole)
        guesses = [
            guessed[core if guessed[core].sure else text] for core, text in zip(cores, texts, strict=True)
        ]
        requests = [self._judged(*parts) for parts in zip(prompts, texts, guesses, strict=True)]
        conditions = self._conditions(requests, [guess.text for guess in guesses])
        return [replace(request, plan=row) for request, row in zip(requests, conditions, strict=True)]

    def _guesses(self, texts: Sequence[str]) -> dict[str, _Guess]:
        reader = self.model.reader
        of_classes, *of_traits = (head.softmax(1) for head in reader.heads(*self.encoder.tokens(texts)))
        chances, labels = of_classes[:, :-1].sort(dim=1, descending=True)
        sure = (chances[:, 0] >= reader.spec.min_confidence) | (chances.sum(1) >= SEVERAL)
        guesses = {}
        for row, text in enumerate(texts):
            picked = zip(reader.traits.items(), (int(head[row].argmax()) for head in of_traits), strict=True)
            stated = {name: values[choice - 1] for (name, values), choice in picked if choice}
            nearest = [self.model.classes[label] for label in labels[row, :NEAREST]]
            guesses[text] = _Guess(text, nearest, stated, bool(sure[row] and words(text)))
        return guesses

    def _judged(self, prompt: str, text: str, guess: _Guess) -> Request:
        portrait, traits = self.portraits[guess.nearest[0]], self.model.reader.traits
        faults, unshown, outright = judge(text, portrait, traits, self._names)
        if not guess.sure:
            others = [
                judge(text, self.portraits[name], traits, self._names).faults for name in guess.nearest[1:]
            ]
            faults = [fault for fault in faults if any(fault in own for own in others)]
        elif faults and all(fault.aspect == "side" for fault in faults) and len(guess.nearest) > 1:
            # The learned reader takes "not the left hand" for the left one.
            other = self._judged(prompt, text, guess._replace(nearest=guess.nearest[1:]))
            if not other.refusal:
                return other
        stated = {name: value for name in traits if (value := (guess.stated | outright).get(name))}
        refusals = []
        if not prompt.strip():
            refusals.append("is empty")
        elif not text:
            refusals.append(self.encoder.too_long)
        elif not guess.sure:
            listed = ", ".join(map(repr, guess.nearest))
            refusals.append(f"asks for none of the model's classes; the nearest are {listed}")
        if faults:
            of = f" of {portrait.name!r}" if guess.sure else ""
            refusals.append(f"would be false{of} in the words {_listed(faults)}")
        refusal = ". It ".join(refusals) or None
        return Request(
            prompt, portrait.name, portrait.caption(stated), dict.fromkeys(traits) | stated, unshown, refusal
        )

    def _conditions(self, requests: Sequence[Request], texts: Sequence[str]) -> Tensor:
        denoiser, traits = self.model.denoiser, self.model.reader.traits
        labels = torch.tensor([self.model.classes.index(request.class_name) for request in requests])
        picked = torch.tensor([choices(traits, request.stated) for request in requests])
        return DENOISERS[denoiser.spec.name].conditions(denoiser, self.encoder, texts, labels, picked)


def _listed(faults: Sequence[Fault]) -> str:
    return ", ".join(f"{fault.words!r} ({fault.aspect})" for fault in faults)
