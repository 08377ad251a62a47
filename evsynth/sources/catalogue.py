"""The sources by their names."""

from evsynth.errors import UserError
from evsynth.sources.dvs_gesture import DVS_GESTURE
from evsynth.sources.folder import FOLDER
from evsynth.sources.n_mnist import N_MNIST
from evsynth.sources.simulator import SIMULATOR
from evsynth.sources.source import Source

SOURCES = {source.name: source for source in [SIMULATOR, N_MNIST, DVS_GESTURE, FOLDER]}


def find_source(name: str) -> Source:
    if name not in SOURCES:
        raise UserError(f"source.name: {name!r} is no source. Choose from {', '.join(SOURCES)}.")
    return SOURCES[name]
