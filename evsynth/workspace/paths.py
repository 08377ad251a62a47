"""Where things lie in a workspace. `dvc.yaml` names the same paths."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from evsynth.errors import UserError

MODELS = {"autoencoder": "codec", "diffusion": "denoiser", "classifier": "classifier"}
"""The models that a build trains, each with the part that it is trained for."""


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """The workspace that holds `start`, if one does."""
        start = start.resolve()
        return next((cls(folder) for folder in (start, *start.parents) if _is_workspace(folder)), None)

    @classmethod
    def require(cls, start: Path) -> Self:
        workspace = cls.find(start) if start.is_dir() else None
        if workspace is None:
            raise UserError(f"{start} is not in a workspace. Make one with `evsynth init DIR` and go there.")
        return workspace

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def graph(self) -> Path:
        return self.root / "dvc.yaml"

    @property
    def flow(self) -> Path:
        return self.root / "flows/build_dataset.py"

    @property
    def scratch(self) -> Path:
        """Checkpoints, finished blocks and locks: untracked, and safe to delete between builds."""
        return self.root / ".evsynth"

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def fingerprints(self) -> Path:
        return self.data / "fingerprints"

    @property
    def real(self) -> Path:
        return self.data / "real"

    @property
    def curated(self) -> Path:
        return self.data / "prompts.parquet"

    @property
    def synthesis(self) -> Path:
        return self.data / "synthesis"

    @property
    def rejects(self) -> Path:
        """What a build that could not fill a class leaves to look at."""
        return self.data / "rejects"

    @property
    def metrics(self) -> Path:
        return self.data / "metrics.json"

    @property
    def quality(self) -> Path:
        return self.data / "quality.json"

    @property
    def comparison(self) -> Path:
        return self.data / "comparison.png"

    @property
    def model_table(self) -> Path:
        return self.data / "models.parquet"

    @property
    def dataset(self) -> Path:
        return self.data / "dataset"

    @property
    def built_files(self) -> list[Path]:
        return [self.curated, self.metrics, self.quality, self.comparison, self.model_table]

    @property
    def built_folders(self) -> list[Path]:
        """Those that a build replaces whole."""
        models = map(self.model, MODELS)
        return [self.real, *models, self.synthesis, self.rejects, self.dataset]

    @property
    def set_aside(self) -> Path:
        """Where the user's files go that were found in those."""
        return self.data / "set-aside"

    def named(self, path: str) -> Path:
        """Where a path in `params.yaml` leads."""
        return self.root / Path(path).expanduser()

    def prompt_file(self, source: str) -> Path:
        return self.root / "prompts" / f"{source}.yaml"

    def model(self, name: str) -> Path:
        return self.data / "models" / name

    def curve(self, name: str) -> Path:
        return self.data / "curves" / f"{name}.csv"


def _is_workspace(folder: Path) -> bool:
    return (folder / "dvc.yaml").is_file() and (folder / "flows/build_dataset.py").is_file()
