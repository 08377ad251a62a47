"""About how long a first build takes. The costs are fitted to builds on one AVX2 core."""

import math

from evsynth.events.clip import Sensor
from evsynth.events.frames import fit_within
from evsynth.latent.settings import CodecSpec, DenoiserSpec
from evsynth.quality.folds import folds_needed
from evsynth.quality.settings import ClassifierSpec
from evsynth.workspace.settings import ClassifierSettings, Settings

START_UP_S = 70
CLIP_S, PIXEL_SECOND_S = 0.008, 6e-6
"""To generate a clip, and each of its pixels for a second."""
VOXEL_S, ENCODED_SHARE = 1e-7, 0.2
"""To train a codec of width 32 on a voxel, and the share of that which encoding it costs."""
ATTENTION_S, CONVOLUTION_S = 3.2e-9, 7e-10
"""To train a denoiser on a latent a layer, and a classifier on a cell. Both grow with the width squared."""
TWO_CORES = 1.6
"""How many times as fast they are as one."""


def forecast(settings: Settings, sensor: Sensor, fewest_clips: int | None = None) -> list[str]:
    """A line for the user; none for the paper's networks, whose costs are of another kind.

    Where the smallest class has few clips, further classifiers are trained to measure the gate.
    """
    autoencoder, diffusion, dataset = settings.autoencoder, settings.diffusion, settings.dataset
    codec, denoiser = autoencoder.network, diffusion.network
    if not (isinstance(codec, CodecSpec) and isinstance(denoiser, DenoiserSpec)):
        return []

    def classifier(fit: ClassifierSettings) -> float:
        if not isinstance(spec := fit.network, ClassifierSpec):
            return 0
        runs = min(fit.runs, math.ceil(settings.source.clip_us / spec.span_us))
        cells = math.prod(fit_within(sensor, spec.side))
        return CONVOLUTION_S * fit.steps * fit.batch_size * runs * cells * spec.width**2

    folds = folds_needed(fewest_clips, settings.source.validation_share) if fewest_clips is not None else 0
    spans = autoencoder.steps * autoencoder.batch_size + ENCODED_SHARE * diffusion.latents * bool(
        diffusion.steps
    )
    clips = len(settings.source.classes) * (dataset.clips_per_class + settings.evaluate.clips_per_class)
    work = (
        VOXEL_S * spans * 2 * codec.frames * math.prod(sensor) * codec.width / 32
        + ATTENTION_S
        * diffusion.steps
        * diffusion.batch_size
        * denoiser.window
        * denoiser.layers
        * denoiser.width**2
        + (1 + folds * settings.gate.check_class) * classifier(settings.classifier)
        + 2 * classifier(settings.evaluate)
        + clips * (CLIP_S + PIXEL_SECOND_S * dataset.seconds * math.prod(sensor))
    )
    return [
        f"Time: about {math.ceil((START_UP_S + work / TWO_CORES) / 60):,} minutes on two cores without a GPU"
    ]
