"""A stable sort by time for recordings that do not fit in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from evsynth.events.clip import EVENT
from evsynth.formats.recordings.recording import CHUNK_EVENTS, Chunk


def sorted_on_disk(chunks: Iterable[Chunk], scratch: Path, size: int = CHUNK_EVENTS) -> Iterator[Chunk]:
    """All events in order of time, about `size` at a time, by way of a temporary file in `scratch`.

    Each chunk is stored sorted, as a run. Evenly spaced events of all runs, put in order, give the cuts
    that divide every run among the results. An event's place in the file breaks ties.
    """
    stride = max(size >> 9, 1)
    with tempfile.TemporaryFile(dir=scratch) as file:

        def load(start: int, end: int) -> np.ndarray:
            file.seek(start * EVENT.itemsize)
            return np.frombuffer(file.read((end - start) * EVENT.itemsize), EVENT)

        runs, times, places, total = [], [], [], 0
        for chunk in chunks:
            chunk = chunk.in_order()
            file.write(np.rec.fromarrays(chunk, dtype=EVENT).tobytes())
            runs.append((total, total + len(chunk.t)))
            times.append(chunk.t[::stride].copy())
            places.append(np.arange(*runs[-1], stride))
            total += len(chunk.t)
        if not total:
            return
        time, place = np.concatenate(times), np.concatenate(places)
        cuts = np.lexsort((place, time))[size // stride :: size // stride]

        edges = []
        for start, end in runs:
            t = np.ascontiguousarray(load(start, end)["t"])
            first, last = (start + np.searchsorted(t, time[cuts], side) for side in ("left", "right"))
            edges.append([start, *np.clip(place[cuts], first, last).tolist(), end])
        for part in range(len(cuts) + 1):
            pieces = [load(*edge[part : part + 2]) for edge in edges if edge[part] < edge[part + 1]]
            yield Chunk(*(np.concatenate([piece[name] for piece in pieces]) for name in "txyp")).in_order()
