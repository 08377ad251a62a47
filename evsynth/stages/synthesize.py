"""Generate, clean and gate until every class is full."""

import shutil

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
    try:
        maker = block_maker(workspace, settings, prompts, settings.seed)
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
