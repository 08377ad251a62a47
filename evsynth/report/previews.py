"""Clips made small enough to play in a page.

A page that is opened from disk may load scripts but may not fetch, so data travels as a script that calls
`receive(name, base64)`. Inflated, that is a line of JSON and then raw bytes. `templates/data.js` reads it.
"""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip
from evsynth.events.frames import fit_within

MAX_FRAMES = 4096
BITS_PER_EVENT = 8


@dataclass(frozen=True)
class Detail:
    """At most this many cells a side and events a clip, in steps of at most this long."""

    side: int
    step_us: int
    events: int


COARSE = Detail(side=64, step_us=25_000, events=100_000)
FINE = Detail(side=128, step_us=10_000, events=200_000)
EXACT = Detail(side=512, step_us=1_000, events=1_000_000)


def pack(header: Any, body: bytes = b"") -> str:
    # Gaps between events repeat only as runs of zeros, and looking for nothing else is several times faster.
    deflate = zlib.compressobj(strategy=zlib.Z_RLE if body else zlib.Z_DEFAULT_STRATEGY)
    # JavaScript's JSON has no NaN.
    plain = json.loads(json.dumps(header, default=str), parse_constant=lambda _: None)
    line = json.dumps(plain, separators=(",", ":")).encode()
    return base64.b64encode(deflate.compress(line + b"\n" + body) + deflate.flush()).decode()


def script(name: str, packed: str) -> bytes:
    return f'receive("{name}","{packed}")\n'.encode()


def is_script(name: str, content: bytes) -> bool:
    """Whether `content` hands over the data `name` and does nothing else."""
    return bool(re.fullmatch(rb'receive\("%b","[\w+/=]*"\)\s*' % re.escape(name.encode()), content))


def pack_clips(clips: Sequence[Clip], detail: Detail, share: float = 1.0) -> str:
    """Keep an even `share` of each clip's events. Nothing favours signal, so a preview hides no noise."""
    packed = [_lit_cells(clip, detail, share) for clip in clips]
    gaps = np.concatenate([np.empty(0, np.uint32), *(gaps for _, gaps in packed)], dtype="<u4")
    return pack([header for header, _ in packed], gaps.view(np.uint8).reshape(-1, 4).T.tobytes())


def pack_within(clips: Sequence[Clip], size: float) -> str:
    """The clips in about `size` characters or fewer, all thinned alike."""
    events = sum(map(len, clips))
    room = size * 6 / BITS_PER_EVENT / max(events, 1)
    detail = FINE if room >= 0.5 else COARSE
    share = min(1.0, room * 1.3)
    for _ in range(4):
        packed = pack_clips(clips, detail, share)
        if len(packed) <= size:
            break
        share *= (size / len(packed)) ** 1.5 * 0.98
    return packed


def _lit_cells(clip: Clip, detail: Detail, share: float) -> tuple[list[float], NDArray[np.uint32]]:
    """The cells (frame, polarity, y, x) that hold an event, as the gaps between their positions."""
    total = len(clip)
    kept = min(total, detail.events, int(np.ceil(total * share)))
    if kept < total:
        clip = clip.select(np.arange(kept) * total // max(kept, 1))
    width, height = fit_within(clip.sensor, detail.side)
    step = max(1, min(detail.step_us, clip.duration_us // 16), -(-clip.duration_us // MAX_FRAMES))
    x = clip.x.astype(np.int32) * width // clip.sensor.width
    y = clip.y.astype(np.int32) * height // clip.sensor.height
    cells = np.sort((((clip.t // step * 2 + clip.p) * height + y) * width + x).astype(np.uint32))
    gaps = np.diff(cells.astype(np.int64), prepend=-1)
    distinct = np.asarray(gaps[gaps > 0], np.uint32)
    share = round(kept / total, 3) if total else 1
    return [width, height, step, clip.duration_us, len(distinct), share], distinct
