"""Tell signal from sensor noise with a graph cut over events."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evsynth.cleaning import paper, trace
from evsynth.cleaning.cut import Edges, Labelling, cut
from evsynth.cleaning.windows import EventColumns, Window, framed, windows
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.parallel import in_threads

Method = Literal["trace", "paper"]

# How each method builds its graph, and the events in a window. The paper's graph is far denser.
METHODS: dict[str, tuple[Callable[[Clip], tuple[NDArray[np.float32], Edges]], int]] = {
    "trace": (trace.graph, 1 << 19),
    "paper": (paper.graph, 1 << 16),
}


def denoise(clip: Clip, method: Method = "trace") -> Clip:
    """The events of `clip` that are signal, on the same sensor and clock."""
    return clip.select(judge(clip, method).signal)


def judge(clip: Clip, method: Method = "trace") -> Labelling:
    """For each event, whether it is signal, and a score that is higher where that is likelier."""
    labellings = [labelling for _, labelling in judge_stream([(clip.t, clip.x, clip.y, clip.p)], method)]
    empty = Labelling(np.empty(0, bool), np.empty(0, np.float32))
    return Labelling(*map(np.concatenate, zip(empty, *labellings, strict=True)))


def judge_stream(
    chunks: Iterable[EventColumns], method: Method = "trace"
) -> Iterator[tuple[EventColumns, Labelling]]:
    """Yield the events of `chunks`, which come in order of time, with their labels, in bounded memory."""
    if method not in METHODS:
        raise UserError(f"{method!r} is no method of cleaning. Use one of {', '.join(METHODS)}.")
    graph, size = METHODS[method]

    def decide(window: Window) -> tuple[EventColumns, Labelling]:
        signal, score = cut(*graph(framed(*window.columns)))
        (t, x, y, p), core = window
        return (t[core], x[core], y[core], p[core]), Labelling(signal[core], score[core])

    rest = windows(chunks, size)
    first = list(islice(rest, 2))
    yield from map(decide, first) if len(first) < 2 else in_threads(decide, chain(first, rest))
