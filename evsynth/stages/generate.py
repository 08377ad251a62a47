"""`evsynth generate` and `evsynth.generate`: clips straight from a model."""

import secrets
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.formats.dataset import MANIFEST, Dataset, Row, write_dataset
from evsynth.formats.outputs import output_folder
from evsynth.lineage import has_recordings
from evsynth.models.config import SHIPPED
from evsynth.models.device import best_device
from evsynth.models.store import Model
from evsynth.names import class_key
from evsynth.quality.copies import CopyDetector
from evsynth.report.publish import write_report
from evsynth.settings.schema import MAX_CLIPS, MAX_SECONDS, MAX_SEED
from evsynth.stages.candidates import credentials, own_prompter
from evsynth.stages.configuration import load_settings, resolve
from evsynth.stages.guarded import require_apart
from evsynth.stopping import deferred
from evsynth.synthesis.direct import direct_clips, quoted, require_served
from evsynth.synthesis.prompter import Prompter, Reading
from evsynth.synthesis.sampler import Sampler
from evsynth.text.prompt_file import MAX_PROMPTS
from evsynth.workspace import Workspace

ECHOED = 20
SEED_BITS = 32
STOPPING = "\nKeeping the finished clips. To discard them instead, stop it once more.\n"


class Request:
    """Prompts that a model has agreed to serve."""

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
        self.near = [found.root] if found else []
        # A workspace that trains nothing has no other weights, and need not be built first.
        own = found if (settings.diffusion.start, settings.diffusion.steps) != ("shipped", 0) else None
        self.model = Model(own.model("diffusion") if own else SHIPPED)
        weights = f"weights of the workspace {own.root}" if own else "shipped weights"
        say(f"Using the {weights}, on {best_device()}, with seed {self.seed}")
        self.readings = (own_prompter(own, self.model) if own else Prompter(self.model)).read(prompts)
        require_served(self.readings)
        for at, reading in enumerate(self.readings):
            if at < ECHOED or reading.unshown:
                say(_echo(reading))
        duration_us = round(seconds * 1e6)
        self.credentials = credentials(own, settings, ["diffusion"]) if own else self.model.credentials()
        self.copies = _copy_detector(own, duration_us) if own and has_recordings(self.credentials) else None
        self.sampler = Sampler(
            self.model.codec, self.model.denoiser, settings.sampling, duration_us, settings.augmentation
        )

    def clips(self) -> Generator[tuple[Clip, Row], None, None]:
        return direct_clips(self.sampler, self.readings, self.n, self.seed, self.copies)

    def write(self, output: Path, label: str | None, *, force: bool) -> int:
        """Write a dataset, and return its number of clips. A run that is cut short keeps what it has."""
        classes, total = self._classes(label), len(self.readings) * self.n
        settings = {"seed": self.seed, "sampling": self.sampler.settings.model_dump()}
        provenance = self.credentials | {"kind": "generated", "settings": settings}
        require_apart(output, *self.near)
        made, failure = 0, None

        def labelled() -> Iterator[tuple[Clip, Row]]:
            nonlocal made, failure
            try:
                for clip, row in clips:
                    index = classes.index(row["class_name"]) if classes is self.model.classes else 0
                    yield clip, row | {"label": index, "split": "train"}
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
            return self.model.classes
        if not label.strip():
            raise UserError("--label is empty. Give it a name, or leave it out.")
        if class_key(label) not in map(class_key, self.model.classes):
            return [label]
        for reading in self.readings:
            if class_key(reading.class_name) != class_key(label):
                raise UserError(
                    f"{reading.prompt!r} asks for class {reading.class_name!r}, so --label {label!r} would "
                    "mislabel its clips. Change one of the two."
                )
        return self.model.classes


def _echo(reading: Reading) -> str:
    stated = "".join(f", {name} {value}" for name, value in reading.stated.items())
    unshown = f". Not shown: {', '.join(map(quoted, reading.unshown))}" if reading.unshown else ""
    return f"Read {quoted(reading.prompt)} as {reading.class_name}{stated}{unshown}"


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
    request = Request(prompts, n, seconds, seed, Path(workspace) if workspace else None)
    return [clip for clip, _ in request.clips()]
