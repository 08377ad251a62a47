"""Whole builds with the smoke recipe. The recordings are made up, in N-MNIST's layout but on another sensor
and of other lengths, so that nothing passes by assuming that data set's."""

import shutil
import zipfile

import numpy as np
import pytest
from ruamel.yaml import YAML

WIDTH, HEIGHT = 28, 20
WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
WORDINGS = [
    "the digit {}",
    "a handwritten {}",
    "the number {}",
    "a drawing of {}",
    "an image of the numeral {}",
]


def recording(digit, rng):
    t = np.sort(rng.integers(rng.integers(400_000, 500_000), size=3000))
    x = (WIDTH / 2 + rng.normal(0, 1.5, len(t)) + rng.uniform(2, 8) * np.sin(t / 1e5 + digit)).clip(
        0, WIDTH - 1
    )
    y = (rng.normal(rng.uniform(6, 14), 1.5, len(t))).clip(0, HEIGHT - 1)
    columns = [x, y, rng.integers(2, size=len(t)) << 7 | t >> 16, t >> 8 & 255, t & 255]
    return np.stack(columns, axis=1).astype(np.uint8).tobytes()


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("private recordings") / "made up.zip", np.random.default_rng(0)
    with zipfile.ZipFile(path, "w") as file:
        for digit in range(10):
            for number in range(11):
                file.writestr(
                    f"{'Test' if number == 10 else 'Train'}/{digit}/{number}.bin", recording(digit, rng)
                )
    return path


@pytest.fixture(scope="session")
def init(run, archive):
    def init(folder, *settings):
        options = [
            "--source",
            "n-mnist",
            "--data",
            archive,
            "--sensor",
            f"{WIDTH}x{HEIGHT}",
            "--recipe",
            "smoke",
        ]
        run("evsynth", "init", folder, *options, *(f"--set={s}" for s in ["dataset.seconds=0.45", *settings]))
        prompts = {
            str(digit): [wording.format(word) for wording in WORDINGS] for digit, word in enumerate(WORDS)
        }
        YAML().dump(prompts, folder / "prompts/n-mnist.yaml")
        return folder

    return init


@pytest.fixture(scope="session")
def built(run, init, tmp_path_factory):
    """A finished workspace. Tests that change it take `workspace` instead."""
    folder = init(tmp_path_factory.mktemp("built") / "my workspace")
    run("dvc", "repro", cwd=folder)
    return folder


@pytest.fixture
def workspace(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture(scope="session")
def repro(run):
    """Run `dvc repro`, and return the stages that ran."""

    def repro(folder, *arguments, env=None):
        lines = run("dvc", "repro", *arguments, cwd=folder, env=env).splitlines()
        return [line.split()[-1] for line in lines if line.startswith("> evsynth stage")]

    return repro
