"""An open recording: what every format gives, and the checks that all of them share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evsynth.console import say_once
from evsynth.errors import UserError
from evsynth.events.clip import MAX_SIDE, Clip, Sensor
from evsynth.formats.recordings.chunk import Chunk
from evsynth.formats.recordings.restarts import end_to_end

CHUNK_EVENTS = 1 << 20
DAY_US = 86_400_000_000
ASK_SENSOR = "The file does not give its sensor's size. Pass it as --sensor WxH (in Python, sensor=)."


@dataclass(frozen=True)
class Recording:
    """A file whose header has been read. It holds nothing open, and can be gone through many times.

    `sensor` is None when neither the file nor the caller gave it. `decode(n)` is the format's part: it
    yields the events in chunks of about `n` at most.
    """

    path: Path
    sensor: Sensor | None
    decode: Callable[[int], Iterator[Chunk]]
    as_recorded: bool = False
    """Whether the rows are in the order in which a camera sent them, as a table's need not be."""
    streams: Mapping[str, Callable[[], "Recording"]] | None = None
    """Of a file with several cameras, how to open each. This one is the first."""

    def chunks(self, size: int = CHUNK_EVENTS) -> Iterator[Chunk]:
        """Every event in the file's own row order, in chunks of 1 to `size` events.

        `t` is in microseconds on the file's own clock: it can be Unix time, be negative, and step back.
        Where a camera's clock starts again, the later take follows the earlier one.
        A fault raises `UserError` when it is reached, so the file is good only once the last chunk is out.
        """
        try:
            for chunk in end_to_end(filter(self._checked, self.decode(size)), self._restarted):
                if len(chunk.t) > size:
                    yield from (chunk.select(slice(at, at + size)) for at in range(0, len(chunk.t), size))
                else:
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

    def _restarted(self, row: int) -> None:
        if not self.as_recorded:
            raise UserError(
                f"The clock restarts at event {row:,}, so sorting would lay two takes over each other. "
                "Split the file there, or if it is one take, sort it by time."
            )
        say_once(f"{self.path}: The clock restarts at event {row:,}. That take follows the one before it.")

    def _checked(self, chunk: Chunk) -> bool:
        """Whether the chunk has any events. One that is off the sensor is an error."""
        if not len(chunk.t):
            return False
        width, height = self.sensor or (MAX_SIDE, MAX_SIDE)
        for name, column, side in (("x", chunk.x, width), ("y", chunk.y, height)):
            # Read as unsigned, a negative coordinate is the largest.
            if not 0 <= column[column.view(np.uint16).argmax()] < side:
                where = f"a {self.sensor} sensor" if self.sensor else f"any sensor up to {MAX_SIDE} a side"
                raise UserError(
                    f"{name} runs from {column.min()} to {column.max()}, off {where}. "
                    "Check the sensor's size: pixels count from 0, and the width comes first."
                )
        return True


def first_of(streams: Mapping[str, Callable[[], Recording]]) -> Recording:
    """The first of a file's cameras, which knows of any others."""
    first = next(iter(streams.values()))()
    return replace(first, streams=streams) if len(streams) > 1 else first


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
