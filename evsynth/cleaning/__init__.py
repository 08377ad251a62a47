"""Tell signal from sensor noise with a graph cut over events."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from evsynth.cleaning import paper, trace
from evsynth.cleaning.cut import Edges, Verdict, cut
from evsynth.cleaning.windows import Columns, Window, framed, windows
from evsynth.errors import UserError
from evsynth.events.clip import Clip
from evsynth.parallel import cores, in_order

Method = Literal["trace", "paper"]

# How each method builds its graph, and the events in a window. The paper's graph is far denser.
METHODS: dict[str, tuple[Callable[[Clip], tuple[NDArray[np.float32], Edges]], int]] = {
    "trace": (trace.graph, 1 << 19),
    "paper": (paper.graph, 1 << 16),
}
MOST_THREADS = 4


def denoise(clip: Clip, method: Method = "trace") -> Clip:
    """The events of `clip` that are signal, on the same sensor and clock."""
    return clip.select(judge(clip, method).signal)


def judge(clip: Clip, method: Method = "trace") -> Verdict:
    """For each event, whether it is signal, and a score that is higher where that is likelier."""
    verdicts = [verdict for _, verdict in judge_stream([(clip.t, clip.x, clip.y, clip.p)], method)]
    empty = Verdict(np.empty(0, bool), np.empty(0, np.float32))
    return Verdict(*map(np.concatenate, zip(empty, *verdicts, strict=True)))


def judge_stream(chunks: Iterable[Columns], method: Method = "trace") -> Iterator[tuple[Columns, Verdict]]:
    """Yield the events of `chunks`, which come in order of time, with their verdicts, in bounded memory."""
    if method not in METHODS:
        raise UserError(f"{method!r} is no method of cleaning. Use one of {', '.join(METHODS)}.")
    graph, size = METHODS[method]

    def decide(window: Window) -> tuple[Columns, Verdict]:
        signal, score = cut(*graph(framed(*window.columns)))
        (t, x, y, p), core = window
        return (t[core], x[core], y[core], p[core]), Verdict(signal[core], score[core])

    rest = windows(chunks, size)
    first = list(islice(rest, 2))
    if len(first) < 2:
        yield from map(decide, first)
        return
    threads = min(cores(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        yield from in_order(lambda window: pool.submit(decide, window), chain(first, rest), lambda: threads)
