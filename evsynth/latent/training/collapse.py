"""Noticing a decoder that has stopped following its input, which no loss shows as a fault."""

from collections.abc import Sequence

import torch

from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.latent.codec import PoissonCodec
from evsynth.latent.paper.autoencoder import SparseCodec

MOST_CLIPS = 8
LEAST_EVENTS = 1e-2
# From clip to clip, as a share of the mean. A network that has hardly trained varies little, yet is alive.
LEAST_VARIATION, EARLY_VARIATION, EARLY_STEPS = 1e-2, 1e-6, 200


@torch.no_grad()
def require_alive(codec: PoissonCodec | SparseCodec, clips: Sequence[Clip], steps: int) -> None:
    """Stop if the events that `codec` expects of different clips are none, or the same."""
    spans = sorted((clip.window(0, codec.span_us) for clip in clips), key=len)[-MOST_CLIPS:]
    given, expected = (torch.cat(own) for own in zip(*map(codec.passed_through, spans), strict=True))
    least = EARLY_VARIATION if steps < EARLY_STEPS else LEAST_VARIATION
    if not expected.sum() >= LEAST_EVENTS * given.sum():
        fault = "next to no events"
    elif given.diff(dim=0).any() and expected.diff(dim=0).abs().mean() < least * expected.mean():
        fault = "the same events for every clip"
    else:
        return
    raise UserError(
        f"The decoder has collapsed: it gives {fault}. Lower autoencoder.learning_rate or "
        "autoencoder.divergence_weight, or raise autoencoder.steps."
    )
