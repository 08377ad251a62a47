"""An open recording: what every format gives, and the checks that all of them share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from evsynth.errors import UserError
from evsynth.events.clip import MAX_SIDE, Clip, Sensor

CHUNK_EVENTS = 1 << 20
DAY_US = 86_400_000_000
ASK_SENSOR = "The file does not give its sensor's size. Pass it as --sensor WxH (in Python, sensor=)."


class Chunk(NamedTuple):
    """Consecutive rows of a file: the columns of a `Clip`, but on the file's clock and in its order."""

    t: NDArray[np.int64]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    p: NDArray[np.int8]

    @classmethod
    def empty(cls, n: int = 0) -> Self:
        """Room for `n` events."""
        return cls(np.empty(n, np.int64), np.empty(n, np.int16), np.empty(n, np.int16), np.empty(n, np.int8))

    @classmethod
    def join(cls, chunks: Sequence[Self]) -> Self:
        if len(chunks) < 2:
            return chunks[0] if chunks else cls.empty()
        return cls(*map(np.concatenate, zip(*chunks, strict=True)))

    def select(self, which: NDArray | slice) -> "Chunk":
        return Chunk(self.t[which], self.x[which], self.y[which], self.p[which])

    def in_order(self) -> "Chunk":
        """Sorted by time; events of one time keep their order."""
        if np.count_nonzero(self.t[1:] < self.t[:-1]):
            return self.select(np.argsort(self.t, kind="stable"))
        return self


@dataclass(frozen=True)
class Recording:
    """A file whose header has been read. It holds nothing open, and can be gone through many times.

    `sensor` is None when neither the file nor the caller gave it. `decode(n)` is the format's part: it
    yields the events in chunks of about `n` at most.
    """

    path: Path
    sensor: Sensor | None
    decode: Callable[[int], Iterator[Chunk]]

    def chunks(self, size: int = CHUNK_EVENTS) -> Iterator[Chunk]:
        """Every event in the file's own row order, in chunks of 1 to `size` events.

        `t` is in microseconds on the file's own clock: it can be Unix time, be negative, and step back.
        A fault raises `UserError` when it is reached, so the file is good only once the last chunk is out.
        """
        try:
            for chunk in self.decode(size):
                if len(chunk.t) > size:
                    self._check(chunk)
                    yield from (chunk.select(slice(at, at + size)) for at in range(0, len(chunk.t), size))
                elif len(chunk.t):
                    self._check(chunk)
                    yield chunk
        except (UserError, OSError) as error:
            raise named(self.path, error) from error

    def known_sensor(self) -> Sensor:
        """The sensor, or a `UserError` that asks for it."""
        if self.sensor is None:
            raise UserError(f"{self.path}: {ASK_SENSOR}")
        return self.sensor

    def clip(self) -> Clip:
        """All events in memory, as `read` describes."""
        sensor = self.known_sensor()
        t, x, y, p = Chunk.join(list(self.chunks(1 << 26))).in_order()
        if len(t) and (start := clip_start(t[0])):
            t = t - start
        return Clip(t, x, y, p, sensor, int(t[-1]) + 1 if len(t) else 0)

    def _check(self, chunk: Chunk) -> None:
        width, height = self.sensor or (MAX_SIDE, MAX_SIDE)
        for name, column, side in (("x", chunk.x, width), ("y", chunk.y, height)):
            # Read as unsigned, a negative coordinate is the largest.
            if not 0 <= column[column.view(np.uint16).argmax()] < side:
                where = f"a {self.sensor} sensor" if self.sensor else f"any sensor up to {MAX_SIDE} a side"
                raise UserError(
                    f"{name} runs from {column.min()} to {column.max()}, off {where}. "
                    "Check the sensor's size: pixels count from 0, and the width comes first."
                )


def clip_start(first_us: int) -> int:
    """Where a clip starts on its file's clock: at zero, unless the first event shows that to be no start."""
    return 0 if 0 <= first_us <= DAY_US else first_us


def named(path: Path, error: Exception) -> UserError:
    """A format's or the system's complaint, with the file's name in front."""
    return UserError(f"{path}: {getattr(error, 'strerror', None) or error}")


def cut_off(where: str) -> UserError:
    return UserError(f"The file is cut off {where}. Copy or record it again.")


def damaged(why: object) -> UserError:
    return UserError(f"The file is damaged or cut off ({why}). Copy or record it again.")
