"""Clean a recording of any length, from file to file."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evsynth.cleaning import Method, judge_stream
from evsynth.cleaning.cut import Labelling
from evsynth.cleaning.windows import EventColumns
from evsynth.formats.recordings import Chunk, Recording, write_table
from evsynth.formats.recordings.ordering import sorted_on_disk
from evsynth.formats.recordings.recording import CHUNK_EVENTS

MARKS = {"signal": np.bool_, "score": np.float32}


class Counts(NamedTuple):
    events: int
    signal: int


class _OutOfOrder(Exception):
    pass


def clean(
    recording: Recording, path: Path, method: Method, *, mark: bool, size: int = CHUNK_EVENTS
) -> Counts:
    """Write the signal events as a Parquet table, or with `mark` all events and their labels.

    Rows keep their order and their clock. A file that is in order of time is read only once.
    """
    try:
        return _write(recording, judge_stream(_in_order(recording.chunks(size)), method), path, mark)
    except _OutOfOrder:
        return _write(recording, _judge_unordered(recording, method, path.parent, size), path, mark)


def _write(
    recording: Recording, judged: Iterable[tuple[EventColumns, Labelling]], path: Path, mark: bool
) -> Counts:
    events = signal = 0
    with write_table(path, recording.sensor, MARKS if mark else None) as write:
        for columns, labelling in judged:
            chunk = Chunk(*columns)
            if mark:
                write(chunk, **labelling._asdict())
            else:
                write(chunk.select(np.flatnonzero(labelling.signal)))
            events, signal = events + len(chunk.t), signal + int(np.count_nonzero(labelling.signal))
    return Counts(events, signal)


def _in_order(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    end = None
    for chunk in chunks:
        if (end is not None and chunk.t[0] < end) or (chunk.t[1:] < chunk.t[:-1]).any():
            raise _OutOfOrder
        end = chunk.t[-1]
        yield chunk


def _judge_unordered(
    recording: Recording, method: Method, scratch: Path, size: int
) -> Iterator[tuple[EventColumns, Labelling]]:
    """Judge the events in order of time onto the disk, then look up each of the file's rows there.

    The sort is stable, so the rows of one instant take its labels in turn. `taken` counts them, at the
    instant's first place. The files are mapped anew for each chunk, so that read pages are let go.
    """
    types = {"t": np.int64, **MARKS, "taken": np.int64}
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        paths = {name: Path(folder, name) for name in types}
        for columns, labelling in judge_stream(sorted_on_disk(recording.chunks(size), scratch, size), method):
            values: list[np.ndarray] = [
                columns[0],
                labelling.signal,
                labelling.score,
                np.zeros_like(columns[0]),
            ]
            for path, column in zip(paths.values(), values, strict=True):
                with path.open("ab") as file:
                    file.write(column.tobytes())
        for chunk in recording.chunks(size):
            t, signal, score, taken = (np.memmap(paths[name], dtype, "r+") for name, dtype in types.items())
            instants, counts = np.unique(chunk.t, return_counts=True)
            first = np.searchsorted(t, instants)
            places = np.empty(len(chunk.t), np.int64)
            shift = np.repeat(first + taken[first] - (np.cumsum(counts) - counts), counts)
            places[np.argsort(chunk.t, kind="stable")] = np.arange(len(places)) + shift
            taken[first] += counts
            yield chunk, Labelling(np.asarray(signal[places]), np.asarray(score[places]))
