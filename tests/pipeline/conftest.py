"""Whole builds with the smoke recipe. The recordings are made up, in N-MNIST's layout but on another sensor
and of other lengths, so that nothing passes by assuming that data set's."""

import os
import re
import shutil
import signal
import subprocess
import time
import zipfile
from contextlib import chdir, nullcontext, suppress
from unittest.mock import patch

import numpy as np
import psutil
import pytest
from dvc.exceptions import ReproductionError
from dvc.repo import Repo
from dvc.stage.exceptions import StageCmdFailedError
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
def archive(once):
    def make(path):
        rng = np.random.default_rng(0)
        with zipfile.ZipFile(path, "w") as file:
            for digit in range(10):
                for number in range(11):
                    name = f"{'Test' if number == 10 else 'Train'}/{digit}/{number}.bin"
                    file.writestr(name, recording(digit, rng))

    return once("private recordings/made up.zip", make)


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
def built(repro, init, once):
    """A finished workspace. Tests that change it take `workspace` instead."""
    return once("built/my workspace", lambda folder: repro(init(folder)))


@pytest.fixture
def workspace(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture(scope="session")
def repro(run):
    """`dvc repro` by DVC's own code, but with it and its stages in this process.

    It returns what each stage that ran has printed. The stage that `fails` names must fail, and no other.
    """

    def repro(folder, *targets, fails=None, **options):
        printed = {}

        def run_command(_shell, command, **_):
            stage = command.split()[-1]
            printed[stage] = run(*command.split(), cwd=folder, fails=stage == fails)
            if stage == fails:
                raise StageCmdFailedError(command)

        outcome = pytest.raises(ReproductionError) if fails else nullcontext()
        with chdir(folder), Repo() as dvc, patch("dvc.stage.run._run", run_command), outcome:
            dvc.reproduce(list(targets), **options)
        return printed

    return repro


@pytest.fixture(scope="session")
def repro_apart(run):
    """Run the `dvc repro` command, and return the stages that ran."""

    def repro_apart(folder, env=None):
        lines = run("dvc", "repro", cwd=folder, env=env).splitlines()
        return [line.split()[-1] for line in lines if line.startswith("> evsynth stage")]

    return repro_apart


@pytest.fixture(scope="session")
def eventually():
    def eventually(condition, seconds=240, pause=0.1):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(pause)
        return result

    return eventually


@pytest.fixture(scope="session")
def processes_in():
    def processes_in(folder, word=""):
        found = psutil.process_iter(["cwd", "cmdline"])
        return [
            p for p in found if p.info["cwd"] == str(folder) and word in " ".join(p.info["cmdline"] or [])
        ]

    return processes_in


class Started(subprocess.Popen):
    """A command in a process group of its own, as a shell starts it."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as file:
            # A job in the background would hand down that Ctrl-C is ignored.
            super().__init__(
                command,
                stdout=file,
                stderr=file,
                process_group=0,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
                **options,
            )

    def printed(self):
        return self.log.read_text()

    def interrupt(self):
        os.killpg(self.pid, signal.SIGINT)


@pytest.fixture
def start(environment, tmp_path_factory):
    """Start a command and go on. Whatever is left of it is killed after the test."""
    started, logs = [], tmp_path_factory.mktemp("logs")

    def start(*command, cwd, env=None):
        words, log = list(map(str, command)), logs / str(len(started))
        started.append(Started(words, log, cwd=cwd, env=environment | (env or {})))
        return started[-1]

    yield start
    for process in started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture(scope="session")
def blocks():
    def blocks(page, language="sh", heading=None):
        """The code on a page of the manual, or under one of its headings."""
        text = page.read_text().split(f"## {heading}\n")[1].split("\n## ")[0] if heading else page.read_text()
        return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)

    return blocks
