"""`evsynth generate` and `evsynth.generate`: clips straight from a generator."""

import secrets
from collections import abc
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.dataset import MANIFEST, Dataset, write_dataset
from evsynth.formats.outputs import output_folder
from evsynth.formats.rows import Labelled
from evsynth.lineage import has_recordings
from evsynth.names import class_key
from evsynth.quality.copies import CopyDetector
from evsynth.report.publish import write_report
from evsynth.sections import MAX_CLIPS, MAX_SECONDS, MAX_SEED
from evsynth.stopping import deferred
from evsynth.synthesis.direct import direct_clips
from evsynth.synthesis.generator import Request, quoted, require_served
from evsynth.text.prompt_file import MAX_PROMPTS
from evsynth.training.device import best_device
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import load_settings, resolve
from evsynth.workspace.generators import all_sources, own_generator, shipped_generator, trains_its_own
from evsynth.workspace.guarded import require_apart

ECHOED = 20
SEED_BITS = 32
STOPPING = "\nKeeping the finished clips. To discard them instead, stop it once more.\n"


class Generation:
    """Prompts that a generator has agreed to serve."""

    def __init__(
        self, prompts: Sequence[str], n: int, seconds: float | None, seed: int | None, workspace: Path | None
    ) -> None:
        found = Workspace.require(workspace) if workspace else Workspace.find(Path.cwd())
        settings = load_settings(found) if found else resolve({}, "the defaults")
        seconds = settings.dataset.seconds if seconds is None else seconds
        self.n, self.seed = n, secrets.randbits(SEED_BITS) if seed is None else seed
        for name, value, low, high in [
            ("The number of prompts", len(prompts), 1, MAX_PROMPTS),
            ("n", n, 1, MAX_CLIPS // max(len(prompts), 1)),
            ("seconds", seconds, 0.001, MAX_SECONDS),
            ("seed", self.seed, 0, MAX_SEED),
        ]:
            if not low <= value <= high:
                raise UserError(f"{name} is {value}. Choose from {low} to {high}.")
        self.near, duration_us = found.root if found else Path.cwd(), round(seconds * 1e6)
        self.settings = {"seed": self.seed, "sampling": settings.sampling.model_dump()}
        # A workspace that trains nothing has no other weights, and need not be built first.
        own = found if trains_its_own(settings) else None
        self.generator = (
            own_generator(own, settings, duration_us) if own else shipped_generator(settings, duration_us)
        )
        weights = f"weights of the workspace {own.root}" if own else "shipped weights"
        say(f"Using the {weights}, on {best_device()}, with seed {self.seed}")
        self.requests = self.generator.interpreter()(prompts)
        require_served(self.requests)
        for at, request in enumerate(self.requests):
            if at < ECHOED or request.unshown:
                say(_echo(request))
        self.credentials = self.generator.credentials() | (
            all_sources(own, settings, ["diffusion"]) if own else {}
        )
        self.copies = _copy_detector(own, duration_us) if own and has_recordings(self.credentials) else None

    def clips(self) -> abc.Generator[Labelled, None, None]:
        return direct_clips(self.generator, self.requests, self.n, self.seed, self.copies)

    def write(self, output: Path, label: str | None, *, force: bool) -> int:
        """Write a dataset, and return its number of clips. A run that is cut short keeps what it has."""
        classes, total = self._classes(label), len(self.requests) * self.n
        provenance = self.credentials | {"kind": "generated", "settings": self.settings}
        require_apart(output, self.near)
        made, failure = 0, None

        def labelled() -> Iterator[Labelled]:
            nonlocal made, failure
            try:
                for clip, row in clips:
                    yield clip, replace(row, label=classes.index(row.class_name) if len(classes) > 1 else 0)
                    made += 1
                    bar.update()
                    if stopped:
                        return
            except UserError as error:
                if not made:
                    raise
                failure = error

        with closing(self.clips()) as clips, deferred(STOPPING) as stopped:
            with output_folder(output, force=force) as new, progress("generating", total, "clip") as bar:
                write_dataset(new.folder, labelled(), classes, provenance)
                write_report(new.folder)
                new.whole = made == total
            if not new.whole:
                say(f"The first {made} of {total} clips are in {new.folder}")
        if failure:
            raise failure
        return total

    def _classes(self, label: str | None) -> list[str]:
        """A new name makes a dataset of that one class. A name that the model knows must fit the prompts."""
        if label is None:
            return self.generator.classes
        if not label.strip():
            raise UserError("--label is empty. Give it a name, or leave it out.")
        if class_key(label) not in map(class_key, self.generator.classes):
            return [label]
        for request in self.requests:
            if class_key(request.class_name) != class_key(label):
                raise UserError(
                    f"{request.prompt!r} asks for class {request.class_name!r}, so --label {label!r} would "
                    "mislabel its clips. Change one of the two."
                )
        return self.generator.classes


def _echo(request: Request) -> str:
    stated = "".join(f", {name} {value}" for name, value in request.stated.items())
    unshown = f". Not shown: {', '.join(map(quoted, request.unshown))}" if request.unshown else ""
    return f"Read {quoted(request.prompt)} as {request.class_name}{stated}{unshown}"


def _copy_detector(workspace: Workspace, duration_us: int) -> CopyDetector:
    if not (workspace.real / MANIFEST).is_file():
        raise UserError(
            f"{workspace.real} is missing, so no clip can be checked for being a copy of a recording. "
            "Get it with `dvc pull` or `dvc repro ingest`."
        )
    return CopyDetector(Dataset(workspace.real), duration_us)


def generate(
    prompts: str | Sequence[str],
    n: int = 1,
    *,
    seconds: float | None = None,
    seed: int | None = None,
    workspace: Path | str | None = None,
) -> list[Clip]:
    """`n` clips for each prompt in turn, neither cleaned nor gated.

    The model is that of `workspace`, or of the workspace that holds the current folder, or else the shipped
    one. `seconds` defaults to `dataset.seconds`. Without a `seed`, a fresh one is drawn and printed.
    `UserError` quotes each prompt that is refused.
    """
    prompts = [prompts] if isinstance(prompts, str) else list(prompts)
    generation = Generation(prompts, n, seconds, seed, Path(workspace) if workspace else None)
    return [clip for clip, _ in generation.clips()]
