"""One simulated clip: a performer does a gesture before a sensor, and both are drawn at random."""

from collections.abc import Mapping

import numpy as np

from evsynth.camera.pixel import PixelModel, record
from evsynth.events.clip import Clip, Sensor
from evsynth.motion.gestures import Arm, Gesture, Style
from evsynth.motion.performance import between, draw, perform
from evsynth.scene.performer import View, film

STEP_US = 5000
SETTLING_US = 200_000
"""Filmed before the clip starts, so that its pixels are not all at rest."""

RANGES: dict[str, dict[str | None, tuple[float, float]]] = {
    "speed": {None: (0, 1), "slow": (0, 0.3), "medium": (0.35, 0.65), "fast": (0.7, 1)},
    "size": {None: (0.17, 0.92), "small": (0, 0.22), "medium": (0.4, 0.65), "big": (0.8, 1)},
    "place": {None: (0.435, 0.565), "left": (0.26, 0.36), "centre": (0.46, 0.54), "right": (0.64, 0.74)},
    "distance": {None: (0.56, 0.98), "far": (0.42, 0.54), "near": (0.98, 1.2)},
}
"""What each word of a caption means, and under None what holds when the caption does not say."""
FITS_ANY_SIZE = (0.56, 0.74)
"""Nearer than this, the camera would step back from big movements and so shrink them."""


def shoot(
    gesture: Gesture,
    traits: Mapping[str, str],
    sensor: Sensor,
    duration_us: int,
    rng: np.random.Generator,
    *,
    noise: bool,
) -> Clip:
    speed, size, x, metre = (float(draw(ranges[traits.get(name)], rng)) for name, ranges in RANGES.items())
    if "size" in traits and "distance" not in traits:
        metre = rng.uniform(*FITS_ANY_SIZE)
    times = np.arange(0, SETTLING_US + duration_us + STEP_US, STEP_US) / 1e6
    pose = perform(gesture, times, speed, size, rng)
    frames = film(pose, View(x, rng.uniform(0.36, 0.66), metre), sensor, rng)
    model = _pixel_model(rng)
    clip = record(frames, STEP_US, model if noise else model.without_noise(), rng)
    return clip.window(SETTLING_US, duration_us)


def improvised(rng: np.random.Generator) -> Gesture:
    """Some movement without a name, which keeps the autoencoder from knowing only the gestures."""

    def arm() -> Arm:
        stroke = (-(reach := between((4, 30), rng.random())), reach)
        path = [(stroke, stroke, stroke)] * int(rng.integers(2, 5))
        return Arm(at=((-10, 55), (-45, 40), (5, 45)), path=path, elbow=(0, 1), pivot=(0, 1), flick=(0, 1))

    styles = [Style(right=arm(), mirrored=0.5), Style(right=arm(), left=arm(), lean=(0, 4), weight=2)]
    return Gesture(tempo=(0.4, 2.5), styles=styles)


def _pixel_model(rng: np.random.Generator) -> PixelModel:
    threshold, imbalance = between((0.2, 0.48), rng.random()), rng.lognormal(0, 0.07)
    return PixelModel(
        on_threshold=threshold * imbalance,
        off_threshold=threshold / imbalance,
        mismatch=rng.uniform(0.15, 0.5),
        bandwidth_hz=between((80, 800), rng.random()),
        refractory_us=between((200, 3000), rng.random()),
        leak_hz=between((0.02, 0.2), rng.random()),
        shot_hz=between((0.1, 0.8), rng.random()),
        hot_hz=between((10, 100), rng.random()),
    )
