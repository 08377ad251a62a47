"""Every setting, with its default and its limits. The docstrings become the comments in `params.yaml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from evsynth.settings.networks import (
    AnyClassifierSpec,
    AnyCodecSpec,
    AnyDenoiserSpec,
    ClassifierSpec,
    CodecSpec,
    DenoiserSpec,
    Section,
    TextModel,
)

MAX_SECONDS = 600
MAX_CLIPS = 10_000_000
MAX_CLASSES = 1000
MAX_DEFORMATION = 3.0
MAX_SEED = 2**63 - 1

Share = Annotated[float, Field(ge=0, le=0.5)]
Seconds = Annotated[float, Field(ge=0.001, le=MAX_SECONDS)]
Steps = Annotated[int, Field(ge=0, le=100_000_000)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
NoiseRate = Annotated[float, Field(ge=0, le=100)]
LearningRate = Annotated[float, Field(gt=0, le=1)]


class SourceSettings(Section):
    name: str = "simulator"
    """Where the training clips come from; its prompts are in prompts/<name>.yaml."""
    data: str | None = None
    """Its folder or archive; for the simulator, the gesture file."""
    sensor: str | None = None
    """WxH, for files that do not give it."""
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    """s, ms, us or ns, for files that do not settle it."""
    stream: str | int | None = None
    """The camera to read, by name or by its place from 0, for files that have several."""
    classes: list[str] = Field(default=[], max_length=MAX_CLASSES)
    """In the order of their labels."""
    size: str | None = None
    """WxH that recordings are scaled to; null keeps the source's."""
    clip_seconds: Seconds = 3.0
    """Length that long recordings are cut to."""
    validation_share: Share = 0.1
    """Share of each class's training people or recordings that nothing is trained on."""
    pretrain: str | None = None
    """A folder or archive of unlabelled recordings, which only the autoencoder learns from."""
    pretrain_sensor: str | None = None
    """WxH, for those of them that do not give it."""
    clips_per_class: int | None = Field(default=None, ge=2, le=100_000)
    """Clips that the simulator makes; null makes a few to compare with, or enough to learn from."""
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    """Draws the simulator's performers."""

    @property
    def clip_us(self) -> int:
        return round(self.clip_seconds * 1e6)


class Curation(Section):
    held_out_share: Share = 0.2
    """Share of each class's wordings that is set aside to evaluate on."""


class Augmentation(Section):
    shift: Share = 0.06
    """Largest shift, as a share of the sensor."""
    stretch: Share = 0.12
    """Largest stretch and shear."""
    rotation: float = Field(default=10.0, ge=0, le=180)
    """Largest rotation, in degrees."""
    bend: Share = 0.025
    """Typical smooth deformation, as a share of the sensor. Only classifiers get it."""
    dropped: float = Field(default=0.4, ge=0, le=0.95)
    """Largest share of a clip's events that is dropped. Only classifiers get it."""
    noise_hz: NoiseRate = 0.0
    """Most noise that is added, in events a second and pixel. The networks learn to ignore it."""
    time_warp: Share = 0.0
    """Largest change of speed. Only classifiers get it."""
    mixing: float = Field(default=0.0, ge=0, le=1)
    """Share of clips that are blended with another, label and all. Only classifiers get it."""
    generator_share: float = Field(default=1.0, ge=0, le=1)
    """How much of the shift, stretch and rotation the autoencoder and the diffusion model learn."""

    def scaled(self, factor: float) -> Self:
        """With warps of `factor` times the size."""
        names = ("shift", "stretch", "rotation", "bend")
        return self.model_copy(update={name: factor * getattr(self, name) for name in names})

    def for_generator(self) -> Self:
        """A generator's clips come out blurred if it must learn bent ones too."""
        return self.scaled(self.generator_share).model_copy(update={"bend": 0.0})


class Optimisation(Section):
    steps: Steps = 1200
    batch_size: BatchSize = 32
    learning_rate: LearningRate = 0.003
    optimiser: Literal["adamw", "muon"] = "adamw"
    """adamw, or muon, whose steps cost more and get further."""


class Training(Optimisation):
    start: str = "scratch"
    """scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it."""


class AutoencoderTraining(Training):
    steps: Steps = 3500
    divergence_weight: float = Field(default=1.0, gt=0, le=1000)
    """Higher gives smoother latents, which hold less detail."""
    network: AnyCodecSpec = CodecSpec()


class DiffusionTraining(Training):
    steps: Steps = 4500
    batch_size: BatchSize = 128
    learning_rate: LearningRate = 0.002
    reader_steps: int = Field(default=400, ge=1, le=1_000_000)
    """Steps that first teach it which class a prompt asks for, and what to refuse."""
    reader_examples: int = Field(default=600, ge=0, le=100_000)
    """Rewordings, and as many near misses, that are made up from the prompts for those steps."""
    latents: int = Field(default=70_000, ge=0, le=1_000_000_000)
    """Latents that it learns from: those of every clip, then of augmented versions up to this number."""
    network: AnyDenoiserSpec = DenoiserSpec()


class ClassifierFit(Optimisation):
    runs: int = Field(default=8, ge=1, le=1000)
    """Runs of frames that a training excerpt has at most."""
    network: AnyClassifierSpec = ClassifierSpec()


class ClassifierTraining(ClassifierFit, Training):
    pass


class Sampling(Section):
    steps: int = Field(default=10, ge=1, le=1000)
    guidance: float = Field(default=1.5, ge=0, le=30)
    """Higher gives clips that are easier to recognise, and less varied."""
    shift: float = Field(default=1.0, ge=0.1, le=20)
    """Above 1, more of the steps go to the noisiest levels, where the motion is settled."""
    order: Literal[1, 2] = 1
    """1 takes Euler steps; 2 extrapolates from the step before, and so needs fewer."""
    deformation: float = Field(default=0.0, ge=0, le=MAX_DEFORMATION)
    """Warps each clip by this times the augmentation. Unless it is 0, a build raises it to avoid copies."""
    boost: float = Field(default=1.0, gt=0, le=100)
    """Multiplies each voxel's expected count, or its chance to fire."""
    noise_hz: NoiseRate | None = None
    """Sensor noise, in events a second and pixel, added after cleaning; null matches the source's clips."""


class Cleaning(Section):
    method: Literal["trace", "paper", "none"] = "trace"
    """trace, paper or none."""


class GateSettings(Section):
    min_rate: float = Field(default=0.5, ge=0)
    """Empty: fewer events a second than this times the quietest training clip's."""
    max_rate: float = Field(default=2.0, gt=0)
    """Saturated: more than this times the busiest one's."""
    check_class: bool = True
    """Refuse a clip that the classifier takes for another class, and stop if it cannot tell two apart."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """Unsure: where the class is checked, the classifier gives it less than this probability."""
    duplicate_margin: float = Field(default=1.0, ge=0)
    """Duplicate: nearer to an accepted clip than this times the distance that Poisson noise makes."""
    min_yield: float = Field(default=0.1, ge=0.001, le=1)
    """The build stops at a class of which a smaller share passes."""


class DatasetSettings(Section):
    clips_per_class: int = Field(default=100, ge=1, le=MAX_CLIPS)
    seconds: Seconds = 6.0
    validation_share: Share = 0.1
    license: str | None = Field(default=None, max_length=200)
    """The licence on the card, such as CC-BY-4.0; null takes the source's."""
    description: str | None = Field(default=None, max_length=100_000)
    """Your own words on the card, as plain text."""

    @property
    def duration_us(self) -> int:
        return round(self.seconds * 1e6)


class Evaluation(ClassifierFit):
    steps: int = Field(default=1200, ge=1, le=100_000_000)
    """Steps for each of two classifiers: one learns from the dataset, one from the source."""
    clips_per_class: int = Field(default=48, ge=1, le=10_000)
    """Ungated clips that are generated from the set-aside wordings."""
    measured_clips: int = Field(default=100, ge=1, le=MAX_CLIPS)
    """The dataset's usefulness and realism are measured on so many of each class's first clips."""


class Compute(Section):
    scheduler: str | None = None
    """null synthesizes in this process; `local` or an address such as tcp://host:8786 uses Dask."""
    workers: int | None = Field(default=None, ge=1, le=4096)
    """Blocks that this machine works on at once; null takes every core."""
    checkpoint_seconds: float = Field(default=20.0, ge=0)
    """Least time between two checkpoints of a training run."""


class Settings(Section):
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    source: SourceSettings = SourceSettings()
    dataset: DatasetSettings = DatasetSettings()
    text: TextModel = TextModel()
    curate: Curation = Curation()
    augmentation: Augmentation = Augmentation()
    autoencoder: AutoencoderTraining = AutoencoderTraining()
    diffusion: DiffusionTraining = DiffusionTraining()
    classifier: ClassifierTraining = ClassifierTraining()
    sampling: Sampling = Sampling()
    cleaning: Cleaning = Cleaning()
    gate: GateSettings = GateSettings()
    evaluate: Evaluation = Evaluation()
    compute: Compute = Compute()
    """Nothing here makes a stage stale."""

    def starts(self) -> dict[str, AutoencoderTraining | DiffusionTraining | ClassifierTraining]:
        return {"autoencoder": self.autoencoder, "diffusion": self.diffusion, "classifier": self.classifier}

    def shareable(self) -> dict[str, Any]:
        """The settings without those that can hold a path or an address."""
        values = self.model_dump(exclude={"compute": True, "text": True, "source": True})
        for name, training in self.starts().items():
            if training.start not in ("scratch", "shipped"):
                values[name]["start"] = "another model"
        return values
