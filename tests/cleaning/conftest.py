from functools import cache

import numpy as np
import pytest

from evsynth.camera.pixel import PixelModel
from evsynth.events.clip import Sensor
from evsynth.simulation.pixel import record
from evsynth.simulation.scenes import SCENES


@pytest.fixture(scope="session")
def simulated():
    """Record a scene with `hz` of noise, from a seed that neither training nor the benchmark uses."""

    @cache
    def simulated(scene="pen", hz=5, side=64, seconds=0.3):
        rng = np.random.default_rng(31)
        model = PixelModel(shot_hz=hz, leak_hz=0, hot_share=0) if hz else PixelModel().without_noise()
        return record(SCENES[scene](Sensor(side, side), np.arange(0, seconds, 2e-3), rng), 2000, model, rng)

    return simulated
