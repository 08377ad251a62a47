"""A recipe is a preset of settings, laid over the defaults and the source's time scale."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    # Tiny, for tests. Its gate lets an untrained model through, so its labels mean nothing.
    "smoke": {
        "dataset": {"clips_per_class": 4, "validation_share": 0.25},
        "autoencoder": {"steps": 40, "batch_size": 8, "learning_rate": 0.01, "network": {"width": 8}},
        "diffusion": {
            "steps": 20,
            "batch_size": 8,
            "reader_steps": 200,
            "reader_examples": 100,
            "latents": 0,
            "network": {"width": 32, "layers": 1},
        },
        "classifier": {"steps": 10, "batch_size": 8, "network": {"width": 4}},
        "sampling": {"steps": 2},
        "gate": {"min_rate": 0.0, "max_rate": 1000.0, "check_class": False, "duplicate_margin": 0.0},
        "evaluate": {"steps": 10, "batch_size": 8, "clips_per_class": 2, "network": {"width": 4}},
    },
}
