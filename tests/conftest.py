import io
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

from evsynth.cli import main
from evsynth.console import say_once
from evsynth.events.clip import Clip

# Tests run side by side, and compare weights, which depend on the number of threads. A local Dask cluster
# would set these for the tests that follow it, and not for the others. Numba hands its own number to the
# OpenMP that it shares with torch.
THREADS = [f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")]
os.environ.update(dict.fromkeys(THREADS, "1"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A worker takes a file at a time, or all quick tests that share trained models. The longest go first."""

    def shared(item):
        return {"archive", "model"} & set(item.fixturenames) if not item.get_closest_marker("slow") else set()

    for item in items:
        item.add_marker(pytest.mark.xdist_group(min(shared(item), default=item.path.stem)))
    items.sort(key=lambda item: (not shared(item), item.path.parent.name != "pipeline"))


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
def once(tmp_path_factory, worker_id):
    """Make a path that all of pytest's workers share, unless one of them has."""
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def once(name, make):
        path = root / name
        path.parent.mkdir(exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.with_suffix(".made").exists():
                make(path)
                path.with_suffix(".made").touch()
        return path

    return once


def in_this_process(words, cwd):
    """The status and the output of an `evsynth` command, which is spared the seconds that imports take."""
    output = io.StringIO()
    say_once.cache_clear()
    with (
        chdir(cwd or "."),
        redirect_stdout(output),
        redirect_stderr(output),
        patch.object(sys, "argv", words),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return stop.value.code, output.getvalue()


@pytest.fixture(scope="session")
def run(environment):
    """Run a command as a user would and return what it printed. With `fails`, it must fail cleanly.

    `evsynth` runs in this process, unless an `env` is given, which may be empty. None unsets a variable.
    """

    def run(*command, cwd=None, fails=False, env=None):
        words = [str(word) for word in command]
        if words[0] == "evsynth" and env is None:
            status, output = in_this_process(words, cwd)
        else:
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 900}
            variables = {
                name: value for name, value in (environment | (env or {})).items() if value is not None
            }
            result = subprocess.run(words, cwd=cwd, env=variables, **options)
            status, output = result.returncode, result.stdout
        assert bool(status) == fails and "Traceback" not in output, output
        return output

    return run


@pytest.fixture(scope="session")
def random_clip():
    """Make a clip of uniform noise."""

    def random_clip(seed=0, n=500, sensor=(20, 12), duration_us=100_000):
        rng = np.random.default_rng(seed)
        columns = [rng.integers(high, size=n) for high in (duration_us, *sensor, 2)]
        return Clip.from_arrays(*columns, sensor, duration_us)

    return random_clip
