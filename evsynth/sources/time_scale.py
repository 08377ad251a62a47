"""Networks and training that suit a sensor, a length of clip and an amount of data."""

from typing import Any

from evsynth.events.clip import Sensor
from evsynth.settings.params import merged

SMALL_PIXELS = 64 * 64
FEW_CLIPS = 60
SHIPPED_STEP_US = 25_000
# The shipped networks know how edges move at this time scale, whatever it is that moves.
FROM_SHIPPED: dict[str, Any] = {
    "autoencoder": {
        "start": "shipped",
        "steps": 400,
        "batch_size": 16,
        "learning_rate": 0.0002,
        "divergence_weight": 2.0,
        "network": {"name": "poisson-grid", "width": 32, "latent_size": 8},
    },
    "diffusion": {
        "start": "shipped",
        "steps": 2000,
        "batch_size": 12,
        "learning_rate": 0.0004,
        "latents": 20_000,
        "network": {"width": 256, "layers": 4},
    },
    "sampling": {"steps": 6, "guidance": 3.0, "shift": 3.0, "order": 2, "noise_hz": 0.4},
}


def time_scale(sensor: Sensor, seconds: float, clips: int) -> dict[str, Any]:
    """Frames of a 24th of a clip, and of 25 ms at most, with a denoiser's window of 20 latents at most."""
    small = sensor.width * sensor.height <= SMALL_PIXELS
    step_us = min(max(round(seconds * 1e6 / 24), 100), SHIPPED_STEP_US)
    frames = 8 if small and step_us < 25_000 else 4
    latents = max(2, round(seconds * 1e6 / (step_us * frames)))
    # A long clip gives up one latent to augmentation.
    window = latents if latents <= 8 else min(latents - 1, 20)
    light = small and latents <= 6
    classifier = {"steps": 1200, "batch_size": 32} if light else {"steps": 400, "batch_size": 16}
    codec = {"width": 48, "latent_size": 32} if small else {"width": 32, "latent_size": 64}
    settings: dict[str, Any] = {
        "dataset": {"seconds": seconds},
        "autoencoder": {
            "batch_size": 32 if small else 24,
            "network": {"step_us": step_us, "frames": frames, **codec},
        },
        "diffusion": {
            "batch_size": min(128, 640 // window),
            "latents": 70_000 if small else 40_000,
            "network": {"window": window},
        },
        "classifier": classifier | {"network": {"step_us": 2 * step_us, "frames": 4}},
        "evaluate": classifier | {"network": {"step_us": 2 * step_us, "frames": 6}},
    }
    if not small and step_us == SHIPPED_STEP_US:
        settings = merged(settings, FROM_SHIPPED)
    if clips < FEW_CLIPS:
        # A model of a few clips learns them by heart, and the gate would refuse all that it makes as copies.
        settings["augmentation"] = {"shift": 0.15, "stretch": 0.25}
    return settings
