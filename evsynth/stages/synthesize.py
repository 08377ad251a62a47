"""Generate, clean and gate until every class is full."""

import shutil

from evsynth.console import say
from evsynth.errors import UserError
from evsynth.files import new_folder
from evsynth.synthesis.fill import LowYield, fill
from evsynth.synthesis.journal import Journal
from evsynth.synthesis.writing import DatasetWriter
from evsynth.text.prompt_table import by_class, read_prompt_table
from evsynth.workspace import Workspace
from evsynth.workspace.gate_check import GateCheck
from evsynth.workspace.generators import block_maker, built_credentials
from evsynth.workspace.scratch import remembered, resumable
from evsynth.workspace.settings import Settings

USES_GPU = True
GROWABLE = ["dataset.clips_per_class", "dataset.validation_share"]
"""A change to these keeps the blocks that are finished."""


def run(workspace: Workspace, settings: Settings) -> None:
    prompts, wanted = by_class(read_prompt_table(workspace.curated), "train"), settings.dataset
    journal = Journal(resumable(workspace, settings, "synthesize", but=GROWABLE))
    shutil.rmtree(workspace.rejects, ignore_errors=True)
    gate = GateCheck(workspace, settings)
    gate.require_separable()
    maker = block_maker(workspace, settings, prompts, settings.seed).understood(settings.gate.check_class)
    # Kept with the blocks, so that a dataset has one fit, on whichever devices it grows.
    fit = remembered(journal.folder / "pilots", None, lambda _: maker.fit())
    provenance = built_credentials(workspace, settings, maker.generator) | {"gate": gate.accuracy} | fit
    writer = DatasetWriter(journal, list(prompts), provenance)
    try:
        rows = fill(maker.fitted(fit), wanted.clips_per_class, journal, settings.compute)
    except LowYield as low:
        with new_folder(workspace.rejects) as folder:
            writer.rejects(folder, low.rows)
        gate.require_separable(low.rows)
        raise UserError(f"{low}\nTo look at what was refused: evsynth browse data/rejects") from low
    gate.require_separable(rows)
    with new_folder(workspace.synthesis) as folder:
        writer.accepted(folder, rows, wanted.validation_share)
        writer.rejects(folder / "rejects", rows)
        writer.uncleaned(folder / "uncleaned", rows)
    say(f"{wanted.clips_per_class * len(prompts)} of {len(rows)} candidates passed the gate")
