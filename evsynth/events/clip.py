"""The one record type: real and generated events are both a `Clip`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evsynth.errors import UserError

EVENT = np.dtype([("t", np.int64), ("x", np.int16), ("y", np.int16), ("p", np.int8)])
MAX_SIDE = 8192


class Sensor(NamedTuple):
    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `WxH`, such as `346x260`."""
        match = re.fullmatch(r"\s*(\d{1,9})\s*[xX×]\s*(\d{1,9})\s*", text)
        if not match or not all(1 <= int(side) <= MAX_SIDE for side in match.groups()):
            raise UserError(
                f"{text!r} is no sensor size. Write WxH, such as 346x260, up to {MAX_SIDE} a side."
            )
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


@dataclass(frozen=True, eq=False)
class Clip:
    """Events in order of time, as four columns of equal length.

    `t` counts microseconds from the clip's start and stays below `duration_us`; `x` and `y` count from
    the top left; `p` is 1 for ON and 0 for OFF. The constructor trusts its caller, `from_arrays` does not.
    """

    t: NDArray[np.int64]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    p: NDArray[np.int8]
    sensor: Sensor
    duration_us: int

    @classmethod
    def from_arrays(
        cls,
        t: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        p: ArrayLike,
        sensor: tuple[int, int],
        duration_us: int | None = None,
    ) -> Self:
        """Check and sort events. Polarity is bool, 0/1 or −1/1. By default the last event ends the clip."""
        t, x, y, p = (np.asarray(column) for column in (t, x, y, p))
        sensor = Sensor(*sensor)
        if not (t.ndim == 1 and t.shape == x.shape == y.shape == p.shape):
            raise UserError("t, x, y and p must be one-dimensional and of one length.")
        for name, column in zip("txyp", (t, x, y, p), strict=True):
            if column.dtype.kind == "f" and not (np.isfinite(column) & (column == np.rint(column))).all():
                raise UserError(f"{name} must hold whole numbers; times are in microseconds.")
        end = int(t.max()) + 1 if len(t) else 0
        duration_us = end if duration_us is None else duration_us
        if len(t):
            if t.min() < 0 or end > duration_us:
                raise UserError(f"Times run from {t.min()} to {t.max()} µs, outside 0 to {duration_us} µs.")
            for name, column, side in (("x", x, sensor.width), ("y", y, sensor.height)):
                if column.min() < 0 or column.max() >= side:
                    raise UserError(
                        f"{name} runs from {column.min()} to {column.max()}, off a {sensor} sensor."
                    )
            if p.max() > 1 or p.min() < -1 or (p.min() < 0 and not p.all()):
                raise UserError(f"Polarity must be 0/1 or -1/1, not {np.unique(p)[:8].tolist()}.")
        clip = cls(
            np.ascontiguousarray(t, np.int64),
            np.ascontiguousarray(x, np.int16),
            np.ascontiguousarray(y, np.int16),
            (p > 0).view(np.int8),
            sensor,
            duration_us,
        )
        in_order = (clip.t[1:] >= clip.t[:-1]).all()
        return clip if in_order else clip.select(np.argsort(clip.t, kind="stable"))

    def __len__(self) -> int:
        return len(self.t)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Clip)
            and (self.sensor, self.duration_us) == (other.sensor, other.duration_us)
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in "txyp")
        )

    @property
    def events(self) -> NDArray[np.void]:
        """A copy of the events as one structured array, read by field name as in tonic."""
        events = np.empty(len(self), EVENT)
        for name in "txyp":
            events[name] = getattr(self, name)
        return events

    def select(self, which: NDArray | slice) -> Self:
        """The events that a mask, a slice or indices pick, on the same sensor and clock."""
        return replace(self, t=self.t[which], x=self.x[which], y=self.y[which], p=self.p[which])

    def window(self, start_us: int, duration_us: int) -> Self:
        """The events from `start_us` on, as a clip of its own that starts at zero."""
        part = self.select(slice(*np.searchsorted(self.t, [start_us, start_us + duration_us])))
        return replace(part, t=part.t - start_us, duration_us=duration_us)

    def spans(self, span_us: int) -> Iterator[Self]:
        """Windows that follow each other. The last may run past the clip's end."""
        return (self.window(start, span_us) for start in range(0, self.duration_us, span_us))


def joined(clips: Sequence[Clip]) -> Clip:
    """Clips of one sensor, played one after another."""
    starts = np.cumsum([0] + [clip.duration_us for clip in clips])
    t = np.concatenate([clip.t + start for clip, start in zip(clips, starts, strict=False)])
    x, y, p = (np.concatenate([getattr(clip, name) for clip in clips]) for name in "xyp")
    return Clip(t, x, y, p, clips[0].sensor, int(starts[-1]))
