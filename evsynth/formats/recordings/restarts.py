"""A clock that starts again within a file. Sorting such a file would lay its takes over each other."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from evsynth.formats.recordings.chunk import Chunk

RUN = 8
"""So many events are in order on either side of a restart, unlike around a stray time or in shuffled rows."""
JITTER_US = 1000
SHORTEST_TAKE_US = 10_000
LONGEST_DELAY_US = 1_000_000
"""A smaller fall is a restart only if it goes back to about zero, or to where its take began."""


def end_to_end(chunks: Iterable[Chunk], at_restart: Callable[[int], None]) -> Iterator[Chunk]:
    """The events, with each take moved to follow the one before. `at_restart` gets its first row, from 1."""
    past: list[Chunk] = []
    waiting: list[Chunk] = []
    rows, shift, began = 0, 0, None
    for chunk in chunks:
        began = int(chunk.t[0]) if began is None else began
        if waiting:
            chunk, waiting = Chunk.join([*waiting, chunk]), []
        if np.count_nonzero(chunk.t[1:] < chunk.t[:-1]) or (past and chunk.t[0] < past[-1].t[-1]):
            seen = Chunk.join([*past, chunk])
            t, known = seen.t, len(seen.t) - len(chunk.t)
            falls = 1 + np.flatnonzero(t[:-1] - t[1:] > JITTER_US)
            alone = (np.diff(falls, prepend=0) >= RUN) & (np.diff(falls, append=len(t) + RUN) >= RUN)
            falls = falls[alone & (falls >= known)]
            # What follows a fall near the end is in the next chunk.
            if len(falls) and falls[-1] > len(t) - RUN:
                waiting, chunk = [seen.select(slice(falls[-1], None))], seen.select(slice(known, falls[-1]))
                falls = falls[:-1]
            steps = np.zeros(len(chunk.t), np.int64)
            for at in falls.tolist():
                fall = int(t[at - 1] - t[at])
                anew = fall >= SHORTEST_TAKE_US and 4 * min(abs(t[at]), abs(t[at] - began)) <= fall
                if (anew or fall >= LONGEST_DELAY_US) and not _is_grouped(seen, at):
                    at_restart(rows + at - known + 1)
                    steps[at - known], began = fall + 1, int(t[at])
            shifts = shift + np.cumsum(steps)
            moved, shift = chunk._replace(t=chunk.t + shifts), shift + int(steps.sum())
        else:
            moved = chunk._replace(t=chunk.t + shift) if shift else chunk
        if len(chunk.t):
            yield moved
            rows += len(chunk.t)
            past = [*past[-RUN:], chunk.select(slice(-RUN, None))]
    yield from (chunk._replace(t=chunk.t + shift) for chunk in waiting)


def _is_grouped(events: Chunk, at: int) -> bool:
    """Whether the rows are stored pixel by pixel, or one polarity after the other, and this is a seam."""
    before, after = events.select(slice(at - RUN, at)), events.select(slice(at, at + RUN))

    def seam(*names: str) -> bool:
        one, other = (
            {*zip(*(getattr(side, n).tolist() for n in names), strict=True)} for side in (before, after)
        )
        return len(one) == len(other) == 1 and one != other

    return seam("x", "y") or seam("p")
