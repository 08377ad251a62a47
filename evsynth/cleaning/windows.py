"""A stream of any length as overlapping windows, each small enough for one cut."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip, Sensor

EventColumns = tuple[NDArray[np.int64], NDArray[np.int16], NDArray[np.int16], NDArray[np.int8]]

MARGIN_US = 450_000
SHORTEST_US, LONGEST_US = 1_000_000, 60_000_000
PAUSE_GAPS, PAUSE_US = 1000, (20_000, 250_000)
"""A silence is shortened to so many typical gaps between events, within these bounds."""
NARROWEST = 32


class Window(NamedTuple):
    """Events to judge, `core`, among the neighbours in time that bear on them."""

    columns: EventColumns
    core: slice


def windows(chunks: Iterable[EventColumns], size: int) -> Iterator[Window]:
    """Windows whose cores hold every event once, in order. How the input is chunked makes no difference.

    A core has `size` events; up to four times as many in a busy recording, to span a second; and fewer in a
    quiet one, to follow changes in the noise. A short remainder joins the last core.
    """
    parts: list[EventColumns] = []
    start = waiting = 0
    source, ended = iter(chunks), False
    while True:
        while not ended and waiting < 5 * size:
            chunk = next(source, None)
            ended = chunk is None
            if chunk is not None:
                parts.append(chunk)
                waiting += len(chunk[0])
        if not waiting:
            return
        held = parts[0] if len(parts) == 1 else _columns(map(np.concatenate, zip(*parts, strict=True)))
        t = held[0]
        second, minute = np.searchsorted(t[start:], t[start] + np.array([SHORTEST_US, LONGEST_US]))
        n = int(min(np.clip(second, size, 4 * size), max(minute, size // 64)))
        end = len(t) if waiting < n + n // 4 else start + n
        margin = max(n, size) // 16
        first = max(int(np.searchsorted(t, t[start] - MARGIN_US)), start - margin)
        last = min(int(np.searchsorted(t, t[end - 1] + MARGIN_US, "right")), end + margin)
        yield Window(_columns(column[first:last] for column in held), slice(start - first, end - first))
        spent = max(end - size // 4, 0)
        parts, start, waiting = [_columns(column[spent:] for column in held)], end - spent, len(t) - end


def framed(t: NDArray, x: NDArray, y: NDArray, p: NDArray) -> Clip:
    """Events as a clip of just the time and the pixels that they cover, with long pauses shortened.

    A cropped sensor or a pause in recording must not pass for a quiet one. A lone small object keeps some
    empty pixels about it, so as not to pass for a noisy one.
    """
    gaps = np.diff(t, prepend=t[0])
    pause = int(np.clip(PAUSE_GAPS * np.median(gaps[:: 1 + len(t) // 1000]), *PAUSE_US))
    t = np.cumsum(np.minimum(gaps, pause, out=gaps), out=gaps)
    x, y = (place - max(min(place.min(), place.max() + 1 - NARROWEST), 0) for place in (x, y))
    return Clip(t, x, y, np.ascontiguousarray(p), Sensor(int(x.max()) + 1, int(y.max()) + 1), int(t[-1]) + 1)


def _columns(arrays: Iterable[NDArray]) -> EventColumns:
    t, x, y, p = arrays
    return t, x, y, p
