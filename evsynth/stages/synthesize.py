"""Generate, clean and gate until every class is full."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import new_folder
from evsynth.models.store import Model
from evsynth.settings.schema import Settings
from evsynth.stages.candidates import block_maker
from evsynth.stages.digests import resumable
from evsynth.synthesis.fill import LowYield, fill
from evsynth.synthesis.harvest import write_accepted, write_rejects, write_uncleaned
from evsynth.synthesis.journal import Journal
from evsynth.synthesis.novelty import with_few_copies
from evsynth.synthesis.prompter import Reading
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    prompts, wanted = by_class(read_prompt_table(workspace.curated), "train"), settings.dataset
    classes = list(prompts)
    free = ["dataset.clips_per_class", "dataset.validation_share"]
    journal = Journal(resumable(workspace, settings, "synthesize", but=free))
    provenance = Model(workspace.model("diffusion")).credentials()
    provenance["models"]["classifier"] = Model(workspace.model("classifier")).hashes()["classifier"]
    shutil.rmtree(workspace.rejects, ignore_errors=True)
    maker = block_maker(workspace, settings, prompts, settings.seed)
    if settings.gate.check_class:
        maker = replace(
            maker, wordings={name: _understood(name, own) for name, own in maker.wordings.items()}
        )
    maker = with_few_copies(maker)
    provenance["deformation"] = maker.sampler.settings.deformation
    try:
        rows = fill(maker, wanted.clips_per_class, journal, settings.compute)
    except LowYield as low:
        with new_folder(workspace.rejects) as folder:
            write_rejects(folder, low.rows, journal, classes, provenance)
        raise UserError(f"{low}\nTo look at what was refused: evsynth browse data/rejects") from low
    with new_folder(workspace.synthesis, force=True) as folder:
        write_accepted(folder, rows, journal, classes, wanted.validation_share, provenance)
        write_rejects(folder / "rejects", rows, journal, classes, provenance)
        write_uncleaned(folder / "uncleaned", rows, journal, classes, provenance)
    say(f"{wanted.clips_per_class * len(classes)} of {len(rows)} candidates passed the gate")


def _understood(name: str, readings: Sequence[Reading]) -> list[Reading]:
    """A model that has not trained on a wording may not see its class in it. No clip gets such a caption."""
    kept = []
    for reading in readings:
        if reading.refusal or reading.class_name != name:
            fault = reading.refusal or f"asks for {reading.class_name!r}"
            say(f"Left out of class {name!r}: {reading.prompt!r} {fault}")
        else:
            kept.append(reading)
    if not kept:
        raise UserError(
            f"The model understands no prompt of class {name!r}. Reword them, or raise diffusion.steps."
        )
    return kept
