"""The settings that `evsynth init` starts from: those that suit a source, and a recipe over them."""

from collections.abc import Callable

from evsynth.events.clip import Sensor
from evsynth.latent.paper.recipes import paper, small_paper
from evsynth.latent.sizing import FROM_SHIPPED, sized_for
from evsynth.sections import Values, merged
from evsynth.sources.dvs_gesture import CLASSES
from evsynth.sources.simulator import FURTHER_GESTURES
from evsynth.sources.source import Source

# For one GPU, and a thousand clips or more.
LARGE: Values = {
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
    "evaluate": {"steps": 3000, "batch_size": 32, "clips_per_class": 48, "measured_clips": 10_000},
}
# Tiny, for tests. Its gate lets an untrained model through, so its labels mean nothing.
SMOKE: Values = {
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
}


RECIPES: dict[str, Callable[[Sensor, int], Values]] = {
    "default": lambda sensor, clip_us: {},
    "large": lambda sensor, clip_us: LARGE,
    "paper": paper,
    "paper-small": small_paper,
    "smoke": lambda sensor, clip_us: SMOKE,
}

# The shipped weights know the simulator's gestures, so they are copied.
GESTURES = merged(
    FROM_SHIPPED,
    {
        "dataset": {"clips_per_class": 20, "seconds": 6.0},
        "augmentation": {"rotation": 8.0, "dropped": 0.7, "noise_hz": 1.0},
        "autoencoder": {"steps": 0},
        "sampling": {"noise_hz": 0.4},
        "diffusion": {"steps": 0, "reader_steps": 800, "reader_examples": 200, "network": {"window": 36}},
        "classifier": {
            "start": "shipped",
            "steps": 0,
            "batch_size": 8,
            "learning_rate": 0.0005,
            "network": {"name": "convolutional", "step_us": 50_000, "width": 48},
        },
        "evaluate": {
            "steps": 500,
            "batch_size": 24,
            "optimiser": "muon",
            "runs": 3,
            "clips_per_class": 8,
            "network": {"name": "convolutional", "step_us": 50_000, "side": 32},
        },
    },
)
NEW_GESTURE_STEPS = {"diffusion": 2000, "classifier": 600}
"""What replaces zero steps, for a gesture that the start has not learned."""
SHIPPED_WEIGHTS: Values = {
    "source": {"classes": [*CLASSES, *FURTHER_GESTURES], "clips_per_class": 560, "validation_share": 0.02},
    "augmentation": {"shift": 0.03, "rotation": 6.0},
} | {stage: {"start": "scratch"} for stage in ("autoencoder", "diffusion", "classifier")}

TUNED: dict[str, Values] = {"simulator": GESTURES, "n-mnist": {"evaluate": {"network": {"step_us": 50_000}}}}
"""For the sources that have been tuned by hand."""


def defaults_for(source: Source) -> Values:
    """What holds in a workspace of this source, where nothing else is said."""
    sized = sized_for(source.extent) if source.extent else {}
    return merged(sized, TUNED.get(source.name, {}), {"source": source.defaults})


def recipe_for(name: str, source: Source, sensor: Sensor, clip_us: int) -> Values:
    ships = (name, source.name) == ("large", "simulator")
    return merged(RECIPES[name](sensor, clip_us), SHIPPED_WEIGHTS if ships else {})
