"""What a generator is. Blocks, workers, the gate and the dataset know no more of one than this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.rows import Labelled
from evsynth.quality.copies import CopyDetector

QUOTED = 10_000
"""Characters of a refused prompt, which is far past the longest that can be served."""


@dataclass(frozen=True)
class Request:
    """What a generator makes of a prompt: the clip that it asks for, or why it is refused."""

    prompt: str
    class_name: str
    """For a refused prompt, the nearest."""
    caption: str
    """What its clips show."""
    traits: Mapping[str, str | None]
    """Each that the generator obeys, with its value where the prompt states one."""
    unshown: Sequence[str]
    """The props, bystanders and places that it names."""
    refusal: str | None
    plan: Any = None
    """Whatever else the generator needs to make the clip. Nothing else looks inside."""

    @property
    def stated(self) -> dict[str, str]:
        return {name: value for name, value in self.traits.items() if value}


class Order(NamedTuple):
    """One clip to make."""

    request: Request
    seed: int


Interpreter = Callable[[Sequence[str]], list[Request]]


class Generator(Protocol):
    """Turns a request and a seed into a clip, with a true account of it. It is pickled for Dask's workers."""

    @property
    def classes(self) -> list[str]:
        """All that it can make, in the order of their labels."""

    @property
    def block_size(self) -> int:
        """The most orders that `clips` takes at once."""

    @property
    def cures(self) -> Mapping[str, str]:
        """For each reason that the gate can give, what the user can change in `params.yaml`."""

    def interpreter(self) -> Interpreter:
        """Load what reads prompts. Workers have no need of it."""

    def clips(self, orders: Sequence[Order]) -> Iterator[Labelled]:
        """For each order a clip that depends on no other order, with its caption and all else it knows."""

    def with_noise(self, clip: Clip, seed: int) -> tuple[Clip, float]:
        """The clip with a sensor's noise, and the rate that was added, in events a second and pixel."""

    def fit(self, requests: Sequence[Request], seed: int, copies: CopyDetector) -> dict[str, Any]:
        """Choose what must hold for a whole dataset, which its provenance then records."""

    def fitted(self, provenance: Mapping[str, Any]) -> Self:
        """With the choices that `fit` has made."""

    def varied(self) -> Self:
        """One whose clips lie further from those that it has learned, if it can be."""

    def credentials(self) -> dict[str, Any]:
        """What a dataset's provenance records of it."""

    def to(self, device: torch.device) -> None: ...


def clip_seed(*entropy: int) -> int:
    """A clip's own seed, which fits the manifest's int64."""
    return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> np.uint64(1))


def require_served(requests: Sequence[Request]) -> None:
    if refused := [f"  {quoted(one.prompt)} {one.refusal}" for one in requests if one.refusal]:
        lines = dict.fromkeys(refused)
        raise UserError("\n".join(["Nothing was generated. Reword or leave out these prompts:", *lines]))


def quoted(prompt: str) -> str:
    """As it was typed, unless it holds what a terminal would act on."""
    text = prompt[:QUOTED]
    return f"'{text}'" if text.isprintable() else repr(text)
