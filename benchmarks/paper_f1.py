"""F1 as Text-to-Events takes it: after its patch filter, on frames of so many of the original's events."""

from evsynth.events.patches import active_patches
from evsynth.latent.reconstruction import framed_f1


def paper_reconstruction(codec, clips, rng, events=16_384):
    framed = ((clip, clip.t[events - 1 :: events] + 1) for clip in map(active_patches, clips))
    return framed_f1(codec, framed, rng)
