"""Networks and training that suit a sensor, a length of clip and an amount of data."""

from typing import Any

from evsynth.events.clip import Sensor
from evsynth.settings.networks import CLOCKED_SPANS
from evsynth.settings.params import merged

SMALL_PIXELS = 64 * 64
FEW_CLIPS = 60
HUNDRED_DIGITS = 100 * 3 * 34 * 34
SHIPPED_STEP_US = 25_000
# The shipped networks know how edges move at this time scale, whatever it is that moves.
FROM_SHIPPED: dict[str, Any] = {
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
        "network": {"width": 256, "layers": 4},
    },
    "sampling": {"steps": 6, "guidance": 3.0, "shift": 3.0, "order": 2, "deformation": 0.0},
}


def time_scale(sensor: Sensor, seconds: float, clips: int) -> dict[str, Any]:
    """Frames of a 24th of a clip, and of 25 ms at most, with a denoiser's window of 20 latents at most."""
    small = sensor.width * sensor.height <= SMALL_PIXELS
    step_us = min(max(round(seconds * 1e6 / 24), 100), SHIPPED_STEP_US)
    frames = 8 if small and step_us < 25_000 else 4
    latents = max(2, round(seconds * 1e6 / (step_us * frames)))
    # A long clip gives up one latent to augmentation.
    window = latents if latents <= CLOCKED_SPANS else min(latents - 1, 20)
    light = small and latents <= 6
    classifier = {"steps": 1200, "batch_size": 32} if light else {"steps": 400, "batch_size": 16}
    # More clips, longer ones and more pixels hold more to learn.
    effort = min(max(clips * latents * sensor.width * sensor.height / HUNDRED_DIGITS, 0.5), 10) ** 0.4
    optimiser = {"optimiser": "muon", "learning_rate": 0.004}
    settings: dict[str, Any] = {
        "dataset": {"seconds": seconds},
        # Networks that learn the clips nearly as they are stay sharp. Deforming their output gives variety.
        "augmentation": {"generator_share": 0.2},
        "autoencoder": optimiser
        | {
            "steps": _hundreds(1400 * effort),
            "batch_size": 24,
            "divergence_weight": 0.7,
            "network": {
                "step_us": step_us,
                "frames": frames,
                "width": 32,
                "latent_size": 32 if small else 64,
            },
        },
        "diffusion": optimiser
        | {
            "steps": _hundreds(700 * effort**1.5),
            "batch_size": min(128, 640 // window),
            "latents": _hundreds(8000 * effort**1.5),
            "network": {"window": window, "width": 128, "layers": 3},
        },
        "classifier": classifier
        | {"steps": min(classifier["steps"], _hundreds(600 * effort))}
        | {"network": {"step_us": 2 * step_us, "frames": 4, "width": 24}},
        "sampling": {"order": 2, "guidance": 1.1, "deformation": 0.7},
        "evaluate": classifier | {"network": {"step_us": 2 * step_us, "frames": 6}},
    }
    if not small and step_us == SHIPPED_STEP_US:
        settings = merged(settings, FROM_SHIPPED, {"classifier": {"steps": 400}})
        if clips < FEW_CLIPS:
            # It would learn a few clips by heart, and the gate would refuse all that it makes as copies.
            settings["augmentation"] |= {"shift": 0.15, "stretch": 0.25}
    return settings


def _hundreds(number: float) -> int:
    return 100 * round(number / 100)
