"""From words to what the denoiser is conditioned on."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from evsynth.models.device import one_thread
from evsynth.models.paper.unet import UNet
from evsynth.models.store import Model
from evsynth.text.encoder import TextEncoder

NEAREST = 3
SEVERAL = 0.85
"""A prompt that fits several classes, as "someone waves" does, is served if they add up to this."""


class Reading(NamedTuple):
    """What a model makes of a prompt: the class and the traits that it asks for, or why it is refused."""

    prompt: str
    class_name: str
    stated: dict[str, str]
    condition: Tensor
    refusal: str | None


class Prompter:
    def __init__(self, model: Model) -> None:
        self.model, self.encoder = model, TextEncoder(model.text_model)

    @torch.no_grad()
    @one_thread()
    def read(self, prompts: Sequence[str]) -> list[Reading]:
        """Read each prompt by its words alone. A refused one gets the class nearest to it."""
        reader, classes = self.model.reader, self.model.classes
        fitting = [self.encoder.fits(prompt) for prompt in prompts]
        texts = [prompt if fits else "" for prompt, fits in zip(prompts, fitting, strict=True)]
        tokens, denoiser = self.encoder.tokens(texts), self.model.denoiser
        of_classes, *of_traits = (head.softmax(1) for head in reader.heads(*tokens))
        chances, labels = of_classes[:, :-1].sort(dim=1, descending=True)
        choices = torch.stack([labels[:, 0], *(head.argmax(1) for head in of_traits)], dim=1)[:, 1:]
        if isinstance(denoiser, UNet):
            conditions = self.encoder.padded_states(texts)
        else:
            conditions = denoiser.condition(labels[:, 0], choices, tokens)
        readings = []
        for row, prompt in enumerate(prompts):
            nearest = [classes[label] for label in labels[row, :NEAREST]]
            refusal = None
            if not prompt.strip():
                refusal = "is empty"
            elif not fitting[row]:
                refusal = self.encoder.too_long
            elif chances[row, 0] < reader.spec.min_confidence and chances[row].sum() < SEVERAL:
                refusal = (
                    f"asks for none of the model's classes; the nearest are {', '.join(map(repr, nearest))}"
                )
            picked = zip(reader.traits.items(), choices[row].tolist(), strict=True)
            stated = {name: values[choice - 1] for (name, values), choice in picked if choice}
            readings.append(Reading(prompt, nearest[0], stated, conditions[row], refusal))
        return readings
