"""Deforming clips enough that they are no copies. The fewer the training clips, the further apart they lie,
and the further a clip must be from each to count as new."""

from dataclasses import replace
from itertools import cycle, islice, zip_longest

import torch

from evsynth.console import say
from evsynth.models.device import one_thread
from evsynth.settings.schema import MAX_DEFORMATION
from evsynth.synthesis.block import BlockMaker
from evsynth.synthesis.sampler import clip_seed

PILOTS, MOST_COPIES = 100, 5
GROWTH = 1.3


@one_thread()
def with_few_copies(maker: BlockMaker) -> BlockMaker:
    """Raise a deformation that is not zero, until few pilot clips are copies or it is at its limit."""
    sampler, size = maker.sampler, maker.sampler.block_size
    if not sampler.settings.deformation:
        return maker
    in_turn = (reading for row in zip_longest(*maker.wordings.values()) for reading in row if reading)
    conditions = torch.stack([reading.condition for reading in islice(cycle(in_turn), PILOTS)])
    seeds = [clip_seed(maker.seed, number) for number in range(PILOTS)]
    blocks = (slice(at, at + size) for at in range(0, PILOTS, size))
    drafts = [draft for block in blocks for draft in sampler.drafts(conditions[block], seeds[block])]
    while (deformation := GROWTH * sampler.settings.deformation) <= MAX_DEFORMATION:
        copies = sum(maker.gate.copies.nearest(clip)[1] < 1 for clip in map(sampler.decoded, drafts))
        if copies <= MOST_COPIES:
            break
        say(f"{copies} of {PILOTS} pilot clips are copies, so the deformation rises to {deformation:.2f}")
        sampler = replace(sampler, settings=sampler.settings.model_copy(update={"deformation": deformation}))
    return replace(maker, sampler=sampler)
