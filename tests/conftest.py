import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from evsynth.events.clip import Clip

# Tests run side by side, and compare weights, which depend on the number of threads. A local Dask cluster
# would set these for the tests that follow it, and not for the others.
os.environ.update(
    OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OMP_WAIT_POLICY="PASSIVE"
)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def samples():
    """The folder of other people's real recordings."""
    folder = os.environ.get("EVSYNTH_SAMPLES")
    if not folder:
        pytest.skip("needs real recordings: set EVSYNTH_SAMPLES to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def environment():
    """What a user's shell holds once the virtual environment is active."""
    return os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def run(environment):
    """Run a command as a user would and return what it printed. With `fails`, it must fail cleanly."""

    def run(*command, cwd=None, fails=False, env=None):
        result = subprocess.run(
            [str(word) for word in command],
            cwd=cwd,
            env=environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert (result.returncode != 0) == fails, result.stdout
        assert "Traceback" not in result.stdout, result.stdout
        return result.stdout

    return run


@pytest.fixture(scope="session")
def random_clip():
    """Make a clip of uniform noise."""

    def random_clip(seed=0, n=500, sensor=(20, 12), duration_us=100_000):
        rng = np.random.default_rng(seed)
        columns = [rng.integers(high, size=n) for high in (duration_us, *sensor, 2)]
        return Clip.from_arrays(*columns, sensor, duration_us)

    return random_clip
