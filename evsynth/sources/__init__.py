"""Where training clips come from: a file a source."""

from evsynth.errors import UserError
from evsynth.sources.n_mnist import N_MNIST
from evsynth.sources.source import Source

SOURCES = {source.name: source for source in [N_MNIST]}


def find_source(name: object) -> Source:
    if not isinstance(name, str) or name not in SOURCES:
        raise UserError(f"source.name: {name!r} is no source. Choose from {', '.join(SOURCES)}.")
    return SOURCES[name]
