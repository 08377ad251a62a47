"""A recipe is a preset of settings, laid over the defaults and the source's time scale."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    # For one GPU, and a thousand clips or more.
    "large": {
        "autoencoder": {"steps": 48_000, "batch_size": 256, "learning_rate": 0.0012, "optimiser": "muon"},
        "diffusion": {
            "steps": 89_000,
            "batch_size": 256,
            "learning_rate": 0.0012,
            "optimiser": "muon",
            "latents": 2_200_000,
            "reader_steps": 5000,
            "reader_examples": 1000,
        },
        "classifier": {"steps": 6000, "batch_size": 64, "learning_rate": 0.003, "optimiser": "adamw"},
        "evaluate": {"steps": 3000, "batch_size": 32, "clips_per_class": 48},
    },
    # Tiny, for tests. Its gate lets an untrained model through, so its labels mean nothing.
    "smoke": {
        "dataset": {"clips_per_class": 4, "validation_share": 0.25},
        "source": {"clips_per_class": 3},
        "autoencoder": {
            "start": "scratch",
            "steps": 40,
            "batch_size": 8,
            "learning_rate": 0.01,
            "network": {"width": 8},
        },
        "diffusion": {
            "start": "scratch",
            "steps": 20,
            "batch_size": 8,
            "reader_steps": 200,
            "reader_examples": 100,
            "latents": 0,
            "network": {"width": 32, "layers": 1},
        },
        "classifier": {"start": "scratch", "steps": 10, "batch_size": 8, "network": {"width": 4}},
        "sampling": {"steps": 2},
        "gate": {"min_rate": 0.0, "max_rate": 1000.0, "check_class": False, "duplicate_margin": 0.0},
        "evaluate": {"steps": 10, "batch_size": 8, "clips_per_class": 2, "network": {"width": 4}},
    },
}
