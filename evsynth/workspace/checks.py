"""The checks that spare the user a failure after minutes of training."""

from evsynth.errors import UserError
from evsynth.names import class_key
from evsynth.sources.catalogue import find_source
from evsynth.workspace import Workspace
from evsynth.workspace.configuration import data_paths, working_sensor
from evsynth.workspace.settings import Settings
from evsynth.workspace.starts import check_starts


def check(workspace: Workspace, settings: Settings) -> None:
    """Check all that the settings point to, but for the prompts."""
    data_paths(workspace, settings.source)
    known, classes = find_source(settings.source.name).classes, settings.source.classes
    if not all(map(class_key, classes)) or len(set(map(class_key, classes))) != len(classes) or not classes:
        raise UserError("source.classes must name one class or more, each once.")
    if known and (unknown := set(classes) - set(known)):
        raise UserError(
            f"source.classes: {min(unknown)!r} is none of this source's, which are {', '.join(known)}."
        )
    check_starts(workspace, settings, working_sensor(settings.source), classes)
