"""Networks and training that suit a sensor, a length of clip and an amount of data."""

import math

from evsynth.sections import Values, merged
from evsynth.sources.source import Extent
from evsynth.training.settings import CLOCKED_SPANS

SMALL_PIXELS = 64 * 64
SHIPPED_STEP_US, SHORTEST_STEP_US = 25_000, 100
FRAMES_A_CLIP = 24
"""Unless a frame would then be longer than the shipped networks' are."""
LONGEST_WINDOW = 20
LATENTS_A_BATCH, LARGEST_BATCH = 640, 128
LIGHT_LATENTS = 6
"""On a small sensor, clips this short are so cheap that a classifier can take more and larger steps."""
FEW_CLIPS = 60
HUNDRED_DIGITS = 100 * 3 * 34 * 34
"""Their clips × latents × pixels. The steps below were tuned on those, and are for an effort of 1."""
LEAST_DATA, MOST_DATA = 0.5, 10
EFFORT_POWER, DENOISER_POWER = 0.4, 1.5

# The shipped networks know how edges move at this time scale, whatever it is that moves.
FROM_SHIPPED: Values = {
    "augmentation": {"generator_share": 1.0},
    "autoencoder": {
        "optimiser": "adamw",
        "start": "shipped",
        "steps": 400,
        "batch_size": 16,
        "learning_rate": 0.0002,
        "divergence_weight": 2.0,
        "network": {"name": "poisson-grid", "width": 32, "latent_size": 8},
    },
    "diffusion": {
        "optimiser": "adamw",
        "start": "shipped",
        "steps": 2000,
        "batch_size": 12,
        "learning_rate": 0.0004,
        "latents": 20_000,
        "network": {"name": "transformer", "width": 256, "layers": 4},
    },
    "sampling": {"steps": 6, "guidance": 3.0, "shift": 3.0, "order": 2, "deformation": 0.0},
}


def sized_for(extent: Extent) -> Values:
    """More clips, longer ones and more pixels hold more to learn, so steps grow with

        effort = (clips · latents · pixels / HUNDRED_DIGITS) ^ EFFORT_POWER,

    and the denoiser's with effort ^ DENOISER_POWER.
    """
    pixels, clip_us = math.prod(extent.sensor), extent.seconds * 1e6
    small = pixels <= SMALL_PIXELS
    step_us = min(max(round(clip_us / FRAMES_A_CLIP), SHORTEST_STEP_US), SHIPPED_STEP_US)
    frames = 8 if small and step_us < SHIPPED_STEP_US else 4
    latents = max(2, round(clip_us / (step_us * frames)))
    # A long clip gives up one latent to augmentation.
    window = latents if latents <= CLOCKED_SPANS else min(latents - 1, LONGEST_WINDOW)
    effort = min(max(extent.clips * latents * pixels / HUNDRED_DIGITS, LEAST_DATA), MOST_DATA) ** EFFORT_POWER

    light = small and latents <= LIGHT_LATENTS
    classifier = {"steps": 1200, "batch_size": 32} if light else {"steps": 400, "batch_size": 16}
    convolutional = {"name": "convolutional", "step_us": 2 * step_us}
    optimiser = {"optimiser": "muon", "learning_rate": 0.004}
    settings: Values = {
        "dataset": {"seconds": extent.seconds},
        # Networks that learn the clips nearly as they are stay sharp. Deforming their output gives variety.
        "augmentation": {"generator_share": 0.2},
        "autoencoder": {
            **optimiser,
            "steps": _hundreds(1400 * effort),
            "batch_size": 24,
            "divergence_weight": 0.7,
            "network": {
                "name": "poisson",
                "step_us": step_us,
                "frames": frames,
                "width": 32,
                "latent_size": 32 if small else 64,
            },
        },
        "diffusion": {
            **optimiser,
            "steps": _hundreds(700 * effort**DENOISER_POWER),
            "batch_size": min(LARGEST_BATCH, LATENTS_A_BATCH // window),
            "latents": _hundreds(8000 * effort**DENOISER_POWER),
            "network": {"name": "transformer", "window": window, "width": 128, "layers": 3},
        },
        "classifier": {
            **classifier,
            "steps": min(classifier["steps"], _hundreds(600 * effort)),
            "network": {**convolutional, "frames": 4, "width": 24},
        },
        "sampling": {"order": 2, "guidance": 1.1, "deformation": 0.7},
        "evaluate": {**classifier, "network": {**convolutional, "frames": 6}},
    }
    if not small and step_us == SHIPPED_STEP_US:
        settings = merged(settings, FROM_SHIPPED, {"classifier": {"steps": 400}})
        if extent.clips < FEW_CLIPS:
            # It would learn a few clips by heart, and the gate would refuse all that it makes as copies.
            settings["augmentation"] |= {"shift": 0.15, "stretch": 0.25}
    return settings


def _hundreds(number: float) -> int:
    return 100 * round(number / 100)
