"""`evsynth generate` and `evsynth.generate`: clips straight from a model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evsynth.console import progress, say
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.files import new_folder
from evsynth.formats.dataset import Row, write_dataset
from evsynth.models.config import SHIPPED
from evsynth.models.device import best_device
from evsynth.models.store import Model
from evsynth.names import class_key
from evsynth.report.publish import write_report
from evsynth.settings.schema import MAX_CLIPS, MAX_SECONDS, MAX_SEED
from evsynth.stages.configuration import load_settings, resolve
from evsynth.synthesis.direct import direct_clips, require_served
from evsynth.synthesis.prompter import Prompter
from evsynth.synthesis.sampler import Sampler
from evsynth.text.prompt_file import MAX_PROMPTS
from evsynth.workspace import Workspace

ECHOED = 20


class Request:
    """Prompts that a model has agreed to serve."""

    def __init__(
        self, prompts: Sequence[str], n: int, seconds: float | None, seed: int, workspace: Path | None
    ) -> None:
        found = Workspace.require(workspace) if workspace else Workspace.find(Path.cwd())
        settings = load_settings(found) if found else resolve({}, "the defaults")
        seconds = settings.dataset.seconds if seconds is None else seconds
        for name, value, low, high in [
            ("The number of prompts", len(prompts), 1, MAX_PROMPTS),
            ("n", n, 1, MAX_CLIPS // max(len(prompts), 1)),
            ("seconds", seconds, 0.001, MAX_SECONDS),
            ("seed", seed, 0, MAX_SEED),
        ]:
            if not low <= value <= high:
                raise UserError(f"{name} is {value}. Choose from {low} to {high}.")
        self.inputs = [found.data, found.params] if found else []
        # A workspace that trains nothing has no other weights, and need not be built first.
        own = found if (settings.diffusion.start, settings.diffusion.steps) != ("shipped", 0) else None
        self.model = Model(own.model("diffusion") if own else SHIPPED)
        weights = f"weights of the workspace {own.root}" if own else "shipped weights"
        say(f"Using the {weights}, on {best_device()}")
        self.readings, self.n, self.seed = Prompter(self.model).read(prompts), n, seed
        require_served(self.readings)
        for reading in self.readings[:ECHOED]:
            stated = "".join(f", {name} {value}" for name, value in reading.stated.items())
            say(f"Read {reading.prompt!r} as {reading.class_name}{stated}")
        self.sampler = Sampler(
            self.model.codec,
            self.model.denoiser,
            settings.sampling,
            round(seconds * 1e6),
            settings.augmentation,
        )

    def clips(self) -> Iterator[tuple[Clip, Row]]:
        return direct_clips(self.sampler, self.readings, self.n, self.seed)

    def write(self, output: Path, label: str | None, *, force: bool) -> int:
        """Write a dataset, and return its number of clips."""
        classes, total = self._classes(label), len(self.readings) * self.n
        settings = {"seed": self.seed, "sampling": self.sampler.settings.model_dump()}
        provenance = self.model.credentials() | {"kind": "generated", "settings": settings}

        def labelled() -> Iterator[tuple[Clip, Row]]:
            with progress("generating", total, "clip") as bar:
                for clip, row in self.clips():
                    index = classes.index(row["class_name"]) if classes is self.model.classes else 0
                    yield clip, row | {"label": index, "split": "train"}
                    bar.update()

        with new_folder(output, force=force, inputs=[*self.inputs, self.model.folder]) as folder:
            write_dataset(folder, labelled(), classes, provenance)
            write_report(folder)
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


def generate(
    prompts: str | Sequence[str],
    n: int = 1,
    *,
    seconds: float | None = None,
    seed: int = 0,
    workspace: Path | str | None = None,
) -> list[Clip]:
    """`n` clips for each prompt in turn, neither cleaned nor gated.

    The model is that of `workspace`, or of the workspace that holds the current folder, or else the shipped
    one. `seconds` defaults to `dataset.seconds`. `UserError` quotes each prompt that is refused.
    """
    prompts = [prompts] if isinstance(prompts, str) else list(prompts)
    request = Request(prompts, n, seconds, seed, Path(workspace) if workspace else None)
    return [clip for clip, _ in request.clips()]
