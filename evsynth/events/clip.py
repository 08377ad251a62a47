"""The one record type: real and generated events are both a `Clip`."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evsynth.errors import UserError

EVENT = np.dtype([("t", np.int64), ("x", np.int16), ("y", np.int16), ("p", np.int8)])
MAX_SIDE = 8192

NamedColumns = Mapping[str, NDArray]
"""Arrays of one length, each under its name."""
INSTANT, START, END = "t", "start_us", "end_us"
"""The columns of a clip's tables that are on its clock."""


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

    What else is known of a clip travels with it. A column's name says how it follows a window or a scaling:
    see `window` and `scaling.scale`.
    """

    t: NDArray[np.int64]
    x: NDArray[np.int16]
    y: NDArray[np.int16]
    p: NDArray[np.int8]
    sensor: Sensor
    duration_us: int
    columns: NamedColumns = field(default_factory=dict)
    """A further value for each event, such as whether it is noise."""
    tables: Mapping[str, NamedColumns] = field(default_factory=dict)
    """Rows that tell of the clip and not of its events, such as where a joint is at each instant."""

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
            and _same(self.event_columns, other.event_columns)
            and self.tables.keys() == other.tables.keys()
            and all(_same(table, other.tables[name]) for name, table in self.tables.items())
        )

    @property
    def event_columns(self) -> NamedColumns:
        """`t`, `x`, `y` and `p`, and then the further columns."""
        return {"t": self.t, "x": self.x, "y": self.y, "p": self.p, **self.columns}

    @property
    def events(self) -> NDArray[np.void]:
        """A copy of the events as one structured array, read by field name as in tonic."""
        further = [(name, column.dtype) for name, column in self.columns.items()]
        events = np.empty(len(self), EVENT.descr + further if further else EVENT)
        for name, column in self.event_columns.items():
            events[name] = column
        return events

    def bare(self) -> Self:
        """The events alone, without further columns or tables."""
        return replace(self, columns={}, tables={})

    def select(self, which: NDArray | slice) -> Self:
        """The events that a mask, a slice or indices pick, on the same sensor and clock."""
        t, x, y, p = self.t[which], self.x[which], self.y[which], self.p[which]
        return replace(self, t=t, x=x, y=y, p=p, columns=_rows(self.columns, which))

    def window(self, start_us: int, duration_us: int) -> Self:
        """The events from `start_us` on, as a clip of its own that starts at zero.

        A table keeps the rows whose `t` lies within, and those whose `start_us` to `end_us` reaches into it.
        """
        part = self.select(slice(bisect_left(self.t, start_us), bisect_left(self.t, start_us + duration_us)))
        tables = {name: _within(_later(table, -start_us), duration_us) for name, table in self.tables.items()}
        return replace(part, t=part.t - start_us, duration_us=duration_us, tables=tables)

    def spans(self, span_us: int) -> Iterator[Self]:
        """Windows that follow each other. The last may run past the clip's end."""
        return (self.window(start, span_us) for start in range(0, self.duration_us, span_us))


def joined(clips: Sequence[Clip]) -> Clip:
    """Clips of one sensor, with the same columns and tables, played one after another."""
    *starts, end = accumulate((clip.duration_us for clip in clips), initial=0)

    def in_turn(parts: Sequence[NamedColumns]) -> dict[str, NDArray]:
        moved = [_later(part, start) for part, start in zip(parts, starts, strict=True)]
        return {name: np.concatenate([part[name] for part in moved]) for name in parts[0]}

    events = in_turn([clip.event_columns for clip in clips])
    t, x, y, p = map(events.pop, "txyp")
    tables = {name: in_turn([clip.tables[name] for clip in clips]) for name in clips[0].tables}
    return Clip(t, x, y, p, clips[0].sensor, end, events, tables)


def _rows(table: NamedColumns, which: NDArray | slice) -> dict[str, NDArray]:
    return {name: column[which] for name, column in table.items()}


def _later(table: NamedColumns, delay_us: int) -> NamedColumns:
    return {**table} | {name: table[name] + delay_us for name in (INSTANT, START, END) if name in table}


def _within(table: NamedColumns, duration_us: int) -> NamedColumns:
    if INSTANT in table:
        table = _rows(table, (table[INSTANT] >= 0) & (table[INSTANT] < duration_us))
    if START in table and END in table:
        table = _rows(table, (table[END] > 0) & (table[START] < duration_us))
        table |= {name: table[name].clip(0, duration_us) for name in (START, END)}
    return table


def _same(a: NamedColumns, b: NamedColumns) -> bool:
    return a.keys() == b.keys() and all(
        np.array_equal(column, b[name], equal_nan=column.dtype.kind == "f") for name, column in a.items()
    )
