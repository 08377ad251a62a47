"""Deforming clips enough that they are no copies. The fewer the training clips, the further apart they lie,
and the further a clip must be from each to count as new."""

from itertools import cycle, islice, zip_longest

import torch

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.models.device import one_thread
from evsynth.settings.schema import MAX_DEFORMATION
from evsynth.synthesis.block import BlockMaker
from evsynth.synthesis.sampler import clip_seed

PILOTS, MOST_COPIES = 100, 5
GROWTH = 1.3
CURE = "Add recordings, raise augmentation.stretch, rotation and bend, or lower diffusion.steps."


@one_thread()
def enough_deformation(maker: BlockMaker) -> float:
    """Raise a deformation that is not zero, until few pilot clips are copies."""
    sampler, size, deformation = maker.sampler, maker.sampler.block_size, maker.sampler.settings.deformation
    if not deformation:
        return deformation
    in_turn = (reading for row in zip_longest(*maker.wordings.values()) for reading in row if reading)
    conditions = torch.stack([reading.condition for reading in islice(cycle(in_turn), PILOTS)])
    seeds = [clip_seed(maker.seed, number) for number in range(PILOTS)]
    blocks = (slice(at, at + size) for at in range(0, PILOTS, size))
    drafts = [draft for block in blocks for draft in sampler.drafts(conditions[block], seeds[block])]
    while True:
        clips = map(sampler.deforming(deformation).decoded, drafts)
        copies = sum(maker.gate.copies.nearest(clip)[1] < 1 for clip in clips)
        if copies <= MOST_COPIES:
            return deformation
        if deformation >= MAX_DEFORMATION:
            raise UserError(
                f"{copies} of {PILOTS} pilot clips are copies of training clips, even with "
                f"sampling.deformation at its limit of {MAX_DEFORMATION:g}. {CURE}"
            )
        deformation = raised(deformation)
        say(f"{copies} of {PILOTS} pilot clips are copies, so the deformation rises to {deformation:.2f}")


def raised(deformation: float) -> float:
    return min(GROWTH * deformation, MAX_DEFORMATION)
