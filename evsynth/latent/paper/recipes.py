"""The paper's method as settings."""

import math

from evsynth.events.clip import Sensor
from evsynth.latent.paper.settings import EncoderSpec
from evsynth.sections import Values, merged
from evsynth.text.settings import TextModel


def paper(sensor: Sensor, clip_us: int) -> Values:
    """Text-to-Events at its published size, for a GPU and days. A small sensor has fewer stages."""
    stages, published = _stages(sensor), EncoderSpec()
    encoder = {"events": published.events[:stages], "widths": published.widths[:stages]}
    training = {"start": "scratch", "optimiser": "adamw", "learning_rate": 1e-4}
    return {
        "text": {"name": "microsoft/xclip-large-patch14-16-frames"},
        "autoencoder": training
        | {
            "steps": 1_000_000,
            "batch_size": 64,
            "network": {"name": "sparse", "span_us": clip_us, **encoder},
        },
        "diffusion": training
        | {"steps": 270_000, "batch_size": 8, "learning_rate": 1e-5, "network": {"name": "unet"}},
        "classifier": training
        | {"steps": 20_000, "batch_size": 16, "network": {"name": "encoder", **encoder}},
        "sampling": {"steps": 50, "guidance": 7.5, "boost": 3.0, "deformation": 0.0, "noise_hz": 0.0},
        "cleaning": {"method": "none"},
        # A voxel fires once at most, so its clips are quieter than their source.
        "gate": {"min_rate": 0.05},
    }


def small_paper(sensor: Sensor, clip_us: int) -> Values:
    """The same method at the sizes and rates that did best within minutes on a core."""
    stages = max(_stages(sensor) - 1, 1)
    events = [math.ceil(0.6 * math.prod(sensor) / 3.5**stage) for stage in reversed(range(stages))]
    encoder = {"events": events, "widths": [16, 16, 16, 8][:stages], "latent_size": 32, "dropout": 0.0}
    frames = min(8 + 8 * (clip_us // 1_500_000), 64)
    training = {"optimiser": "muon", "learning_rate": 0.002, "batch_size": 16}
    small = {
        "text": {"name": TextModel().name},
        "autoencoder": training | {"steps": 6000, "network": {"frames": frames, **encoder}},
        "diffusion": training
        | {"steps": 1800, "learning_rate": 0.003}
        | {"network": {"widths": [16, 32, 64], "layers": 1, "unconditional": 0.15}},
        "classifier": training | {"steps": 800, "network": encoder},
        "sampling": {"steps": 20, "boost": 1.0},
        # After minutes of training it hardly follows a prompt, so the gate must sift many candidates.
        "gate": {"min_yield": 0.002},
        "dataset": {"clips_per_class": 20},
    }
    return merged(paper(sensor, clip_us), small)


def _stages(sensor: Sensor) -> int:
    """Doublings from about 8 pixels a side up to the sensor, the first size included."""
    return min(max(round(math.log2(max(sensor) / 8)) + 1, 1), len(EncoderSpec().events))
