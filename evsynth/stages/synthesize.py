"""Generate, clean and gate until every class is full."""

import shutil
from collections.abc import Sequence
from dataclasses import replace

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import new_folder
from evsynth.models.store import Model
from evsynth.settings.schema import Settings
from evsynth.stages.candidates import block_maker, credentials
from evsynth.stages.digests import kept, resumable
from evsynth.stages.gate_check import GateCheck
from evsynth.synthesis.direct import quoted
from evsynth.synthesis.fill import LowYield, fill
from evsynth.synthesis.harvest import write_accepted, write_rejects, write_uncleaned
from evsynth.synthesis.journal import Journal
from evsynth.synthesis.novelty import enough_deformation
from evsynth.synthesis.prompter import Reading
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.workspace import Workspace


def run(workspace: Workspace, settings: Settings) -> None:
    prompts, wanted = by_class(read_prompt_table(workspace.curated), "train"), settings.dataset
    classes = list(prompts)
    free = ["dataset.clips_per_class", "dataset.validation_share"]
    journal = Journal(resumable(workspace, settings, "synthesize", but=free))
    provenance = credentials(workspace, settings, ["diffusion", "classifier"])
    provenance["models"]["classifier"] = Model(workspace.model("classifier")).hashes()["classifier"]
    shutil.rmtree(workspace.rejects, ignore_errors=True)
    gate = GateCheck(workspace, settings)
    gate.require_separable()
    provenance["gate"] = gate.accuracy
    maker = block_maker(workspace, settings, prompts, settings.seed)
    wordings = {
        name: _understood(name, own, settings.gate.check_class) for name, own in maker.wordings.items()
    }
    maker = replace(maker, wordings=wordings)
    # Kept with the blocks, so that a dataset has one deformation, on whichever devices it grows.
    provenance |= kept(journal.folder / "pilots", None, lambda _: {"deformation": enough_deformation(maker)})
    maker = replace(maker, sampler=maker.sampler.deforming(provenance["deformation"]))
    try:
        rows = fill(maker, wanted.clips_per_class, journal, settings.compute)
    except LowYield as low:
        with new_folder(workspace.rejects) as folder:
            write_rejects(folder, low.rows, journal, classes, provenance)
        gate.require_separable(low.rows)
        raise UserError(f"{low}\nTo look at what was refused: evsynth browse data/rejects") from low
    gate.require_separable(rows)
    with new_folder(workspace.synthesis) as folder:
        write_accepted(folder, rows, journal, classes, wanted.validation_share, provenance)
        write_rejects(folder / "rejects", rows, journal, classes, provenance)
        write_uncleaned(folder / "uncleaned", rows, journal, classes, provenance)
    say(f"{wanted.clips_per_class * len(classes)} of {len(rows)} candidates passed the gate")


def _understood(name: str, readings: Sequence[Reading], required: bool) -> list[Reading]:
    """The wordings in which the model sees their class, and that its clips would honour."""
    served = [reading for reading in readings if not reading.refusal and reading.class_name == name]
    if not served and not required:
        return list(readings)
    for reading in readings:
        if reading.refusal or reading.class_name != name:
            fault = reading.refusal or f"asks for {reading.class_name!r}"
            say(f"Left out of class {name!r}: {quoted(reading.prompt)} {fault}")
    if not served:
        raise UserError(
            f"The model understands no prompt of class {name!r}. Reword them, or raise diffusion.steps."
        )
    return served
