"""What the events before and after an event say of it, as a few dozen numbers.

One pass in order of time keeps, for each pixel and polarity, the time of its latest event and of its next.
A look at the pixels around an event thus sees both ways at once. Events are described in blocks, feature by
feature, which lets the compiler work on eight events at a time.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from evsynth.events.clip import Clip

BLOCK = 64
BLOCKS_AT_ONCE = 64
REACH = 3
NEVER = np.float32(1e12)

# Gaps in time are read as log₂ of µs. A neighbour counts by how far its gap lies below each knot.
KNOTS = (np.float32(18), np.float32(15), np.float32(12))
JITTER_US = np.float32(32)

# Counts of events in 3×3 cells: log₂ of a cell's side in pixels, and µs before and after.
CONTEXTS = np.array([(0, 400_000), (1, 30_000), (2, 6_000), (2, 100_000), (3, 400_000)])

# Pixels around an event, in opposite pairs and from the inside out, and the ring that each pair lies on.
_HALF = [(1, 0), (0, 1), (1, 1), (1, -1), (2, 0), (0, 2), (2, 2), (2, -2), (3, 0), (0, 3), (3, 3), (3, -3)]
_HALF += [(2, 1), (1, 2), (2, -1), (1, -2), (3, 1), (1, 3), (3, -1), (1, -3)]
AROUND = np.array([(sign * dx, sign * dy) for dx, dy in _HALF for sign in (1, -1)])
RING = np.array([0, 0, 1, 1, 2, 2, 3, 3, 3, 3, 3, 3, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4])
SAME = len(AROUND)
PAIRED = SAME + 8
CELLS = PAIRED + 1

# The first row of each group of features.
RINGS, BOTH_WAYS, LINES, TRACES, OWN, CLIP, CONTEXT = 0, 15, 17, 23, 27, 29, 34
FEATURES = CONTEXT + 2 * len(CONTEXTS)


def describe(
    clip: Clip, rates: NDArray[np.float64], hot: NDArray[np.float32]
) -> Iterator[NDArray[np.float32]]:
    """Yield features as (blocks, FEATURES, BLOCK), in the order of events. The last block is padded.

    `rates` is the background noise. An event whose `hot` is not zero is described like any other, but is no
    evidence for its neighbours. Each array is overwritten by the next.
    """
    width, height = clip.sensor
    row = width + 2 * REACH
    plane = row * (height + 2 * REACH)
    t = clip.t.astype(np.float32)
    times = np.full((2 * plane, 2), (-NEVER, NEVER), np.float32)
    place, following = _chain(t, clip.x, clip.y, clip.p, hot, row, plane, times)
    offsets = AROUND[:, 1] * row + AROUND[:, 0]
    counts = [np.zeros(((height >> shift) + 3, (width >> shift) + 3), np.int32) for shift, _ in CONTEXTS]
    cursors = np.zeros((len(CONTEXTS), 3), np.int64)
    buffer = np.zeros((min(BLOCKS_AT_ONCE, -(-len(clip) // BLOCK)), FEATURES, BLOCK), np.float32)
    for start in range(0, len(clip), BLOCK * BLOCKS_AT_ONCE):
        out = buffer[: -(-(len(clip) - start) // BLOCK)]
        _neighbours(
            out, start, t, clip.p, hot, place, following, times, offsets, plane, rates, clip.duration_us
        )
        _contexts(
            out, start, clip.t, clip.x, clip.y, hot, tuple(counts), cursors, rates.sum(), clip.duration_us
        )
        yield out


@njit(cache=True, nogil=True, inline="always")
def fast_log2(value: np.float32) -> np.float32:
    """Within 0.09 of log₂, read from the number's bits."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(2.0**-23) - np.float32(127)


@njit(cache=True, nogil=True, inline="always")
def _below(knot: np.float32, gap: np.float32) -> np.float32:
    return max(knot - gap, np.float32(0))


@njit(cache=True, nogil=True)
def _chain(
    t: NDArray, x: NDArray, y: NDArray, p: NDArray, hot: NDArray, row: int, plane: int, times: NDArray
) -> tuple[NDArray, NDArray]:
    """Each event's place in `times`, and the time of the next event there. Enters each place's first."""
    place, following = np.empty(len(t), np.uint32), np.empty(len(t), np.float32)
    for i in range(len(t) - 1, -1, -1):
        place[i] = p[i] * plane + (y[i] + REACH) * row + x[i] + REACH
        following[i] = times[place[i], 1]
        if not hot[i]:
            times[place[i], 1] = t[i]
    return place, following


@njit(cache=True, nogil=True, fastmath=True)
def _neighbours(
    out: NDArray,
    start: int,
    t: NDArray,
    p: NDArray,
    hot: NDArray,
    place: NDArray,
    following: NDArray,
    times: NDArray,
    offsets: NDArray,
    plane: int,
    rates: NDArray,
    duration: int,
) -> None:
    pairs = times.reshape(-1).view(np.int64)
    seen = np.zeros((CELLS, BLOCK + 8), np.int64)
    seen_times = seen.reshape(-1).view(np.float32).reshape(CELLS, -1)
    now = np.zeros(BLOCK, np.float32)
    before, after = np.empty((CELLS, BLOCK), np.float32), np.empty((CELLS, BLOCK), np.float32)
    lines = np.empty((3, 4, BLOCK), np.float32)
    log_rates = np.log2(rates).astype(np.float32)
    for block in range(len(out)):
        first, features = start + block * BLOCK, out[block]
        for j in range(min(BLOCK, len(t) - first)):
            i = first + j
            here, mirror = place[i], place[i] + (1 - 2 * p[i]) * plane
            now[j], times[here, 1] = t[i], following[i]
            for c in range(SAME):
                seen[c, j] = pairs[np.uint64(here + offsets[c])]
            for c in range(8):
                seen[SAME + c, j] = pairs[np.uint64(mirror + offsets[c])]
            seen[PAIRED, j], features[CLIP + 4, j] = pairs[here], max(hot[i], 0)
            if not hot[i]:
                times[here, 0] = t[i]
            features[CLIP, j], features[CLIP + 1, j] = log_rates[p[i]], log_rates[1 - p[i]]
        for c in range(CELLS):
            for j in range(BLOCK):
                before[c, j] = now[j] - seen_times[c, 2 * j] + JITTER_US
                after[c, j] = seen_times[c, 2 * j + 1] - now[j] + JITTER_US
        _pool(features, before, after, lines)
        for j in range(BLOCK):
            features[CLIP + 2, j] = _below(KNOTS[0], fast_log2(now[j] + JITTER_US))
            features[CLIP + 3, j] = _below(KNOTS[0], fast_log2(np.float32(duration) - now[j] + JITTER_US))


@njit(cache=True, nogil=True, fastmath=True)
def _pool(features: NDArray, before: NDArray, after: NDArray, lines: NDArray) -> None:
    """Sum the neighbours' gaps in ways that do not depend on the direction of motion."""
    features[:OWN] = 0
    lines[:] = 0
    near = np.empty((3, BLOCK), np.float32)
    for pair in range(PAIRED // 2):
        u, v = 2 * pair, 2 * pair + 1
        for j in range(BLOCK):
            _nearness(near, j, min(before[u, j], after[u, j]), min(before[v, j], after[v, j]))
        for k in range(3):
            _add(features[RINGS + 3 * RING[pair] + k], near[k])
            if pair < 12:
                _add(lines[k, pair % 4], near[k])
        if pair < 4:
            for j in range(BLOCK):
                _nearness(near, j, max(before[u, j], after[u, j]), max(before[v, j], after[v, j]))
            _add(features[BOTH_WAYS], near[0])
            _add(features[BOTH_WAYS + 1], near[1])
        if pair < 8:
            for j in range(BLOCK):
                miss = min(trace_miss(before[u, j], after[v, j]), trace_miss(before[v, j], after[u, j]))
                near[0, j] = _below(KNOTS[1] + np.float32(1), fast_log2(miss))
            ring = TRACES + 2 * (pair // 4)
            _add(features[ring], near[0])
            for j in range(BLOCK):
                features[ring + 1, j] = max(features[ring + 1, j], near[0, j])
    for k in range(3):
        for j in range(BLOCK):
            a, b, c, d = lines[k, 0, j], lines[k, 1, j], lines[k, 2, j], lines[k, 3, j]
            features[LINES + 2 * k, j] = max(max(a, b), max(c, d))
            features[LINES + 2 * k + 1, j] = max(min(a, b), min(c, d))
    for j in range(BLOCK):
        features[OWN, j] = _below(KNOTS[0], fast_log2(before[PAIRED, j]))
        features[OWN + 1, j] = _below(KNOTS[0], fast_log2(after[PAIRED, j]))


@njit(cache=True, nogil=True, inline="always")
def _nearness(near: NDArray, j: int, one: np.float32, other: np.float32) -> None:
    """How far the gaps to two opposite pixels lie below each knot, together."""
    one, other = fast_log2(one), fast_log2(other)
    near[0, j] = _below(KNOTS[0], one) + _below(KNOTS[0], other)
    near[1, j] = _below(KNOTS[1], one) + _below(KNOTS[1], other)
    near[2, j] = _below(KNOTS[2], one) + _below(KNOTS[2], other)


@njit(cache=True, nogil=True, inline="always")
def trace_miss(came: np.float32, went: np.float32) -> np.float32:
    """How far a trace of three events is from steady motion, in µs. A slow trace is never a close fit."""
    return abs(came - went) + np.float32(0.0625) * (came + went)


@njit(cache=True, nogil=True, inline="always")
def _add(total: NDArray, part: NDArray) -> None:
    for j in range(BLOCK):
        total[j] += part[j]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _contexts(
    out: NDArray,
    start: int,
    t: NDArray,
    x: NDArray,
    y: NDArray,
    hot: NDArray,
    all_counts: tuple[NDArray, ...],
    cursors: NDArray,
    rate: float,
    duration: int,
) -> None:
    """How much busier than noise the event's own cell is, and the 3×3 cells around it, at each scale.

    The counts slide along in hops of an eighth of their reach. A cursor holds the first event that is
    counted, the first that is not yet, and the time of the next hop.
    """
    index, one, two = np.uint64, np.uint64(1), np.uint64(2)  # Unsigned indices need no test for wrapping.
    expected = np.zeros(BLOCK, np.float32)
    for k in range(len(CONTEXTS)):
        shift, reach = CONTEXTS[k, 0], CONTEXTS[k, 1]
        counts, row = all_counts[k].reshape(-1), index(all_counts[k].shape[1])
        tail, head, hop = cursors[k]
        noise, covered = np.float32(rate * 1e-6 * 4**shift), _covered(hop, reach, duration)
        for block in range(len(out)):
            first = start + block * BLOCK
            own, around = out[block, CONTEXT + 2 * k], out[block, CONTEXT + 2 * k + 1]
            for j in range(min(BLOCK, len(t) - first)):
                i = index(first + j)
                if t[i] >= hop:
                    hop = t[i] + reach // 8
                    covered = _covered(hop, reach, duration)
                    while head < len(t) and t[index(head)] < hop + reach:
                        h, head = index(head), head + 1
                        counts[_corner(x[h], y[h], shift, row) + row + one] += hot[h] == 0
                    while t[index(tail)] < t[i] - reach:
                        h, tail = index(tail), tail + 1
                        counts[_corner(x[h], y[h], shift, row) + row + one] -= hot[h] == 0
                corner, itself, total = _corner(x[i], y[i], shift, row), hot[i] != 0, 0
                for dy in range(3):
                    at = corner + index(dy) * row
                    total += counts[at] + counts[at + one] + counts[at + two]
                own[j], around[j] = counts[corner + row + one] + itself, total + itself
                expected[j] = covered
            for j in range(BLOCK):
                own[j] = fast_log2(own[j]) - fast_log2(np.float32(1) + noise * expected[j])
                around[j] = fast_log2(around[j]) - fast_log2(
                    np.float32(1) + np.float32(9) * noise * expected[j]
                )
        cursors[k] = tail, head, hop


@njit(cache=True, nogil=True, inline="always")
def _corner(x: int, y: int, shift: int, row: np.uint64) -> np.uint64:
    """The first of the 3×3 cells around a pixel, in a flat grid with a border of one cell."""
    return np.uint64(y >> shift) * row + np.uint64(x >> shift)


@njit(cache=True, nogil=True, inline="always")
def _covered(hop: int, reach: int, duration: int) -> np.float32:
    """The µs of the clip that the counts cover until `hop`."""
    return np.float32(min(hop + reach, duration) - max(hop - reach // 8 - reach, 0))
