"""The one path from an order to a clip: generated, cleaned, given its noise and judged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from evsynth.cleaning import denoise
from evsynth.events.clip import Clip
from evsynth.formats.rows import Row
from evsynth.synthesis.generator import Generator, Order
from evsynth.synthesis.settings import Cleaning

Judge = Callable[[Row, Clip, Clip], Row]
"""Takes a row, and its clip before and after the noise. To refuse it, it gives the row a `reason`."""


class Candidate(NamedTuple):
    row: Row
    clip: Clip
    """As it is published."""
    raw: Clip
    cleaned: Clip


def candidates(
    generator: Generator, orders: Sequence[Order], cleaning: Cleaning | None, judge: Judge | None
) -> Iterator[Candidate]:
    for (request, seed), (raw, account) in zip(orders, generator.clips(orders), strict=True):
        cleaned = denoise(raw, cleaning.method) if cleaning and cleaning.method != "none" else raw
        clip, noise_hz = generator.with_noise(cleaned, seed)
        row = replace(
            account,
            class_name=request.class_name,
            prompt=request.prompt,
            seed=seed,
            n_events=len(clip),
            noise_hz=noise_hz,
            removed_share=(len(raw) - len(cleaned)) / max(len(raw), 1) if cleaning else None,
        )
        yield Candidate(judge(row, cleaned, clip) if judge else row, clip, raw, cleaned)
