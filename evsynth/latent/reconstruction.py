"""How well a codec gives back the clips that it is given."""

from collections import Counter
from collections.abc import Iterable
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from evsynth.events.clip import Clip
from evsynth.latent.parts import Codec

F1_STEP_US = 25_000


def reconstruction(codec: Codec, clips: Iterable[Clip], rng: np.random.Generator) -> dict[str, float]:
    """F1 on frames of 25 ms."""
    return framed_f1(
        codec, ((clip, np.arange(0, clip.duration_us, F1_STEP_US) + F1_STEP_US) for clip in clips), rng
    )


def f1_scores(pairs: Iterable[tuple[NDArray[np.bool_], NDArray[np.bool_]]]) -> dict[str, float]:
    """F1 = 2 TP / (2 TP + FP + FN) over (real, drawn) voxels, beside that with every voxel on."""
    sums = np.zeros(4)
    for a, b in pairs:
        sums += (a & b).sum(), a.sum(), b.sum(), a.size
    both, real_on, drawn_on, voxels = sums.tolist()
    return {"f1": 2 * both / max(real_on + drawn_on, 1), "f1_all_on": 2 * real_on / max(real_on + voxels, 1)}


def framed_f1(
    codec: Codec, framed: Iterable[tuple[Clip, NDArray[np.int64]]], rng: np.random.Generator
) -> dict[str, float]:
    """Of events drawn from the decoder against the original ones. A clip comes with its frames' end times."""
    events: Counter[str] = Counter()

    def pair(clip: Clip, ends: NDArray[np.int64]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        drawn = codec.decode(codec.encode([clip]), clip.duration_us, rng)
        events.update(real=len(clip), drawn=len(drawn))
        return _occupied(clip, ends), _occupied(drawn, ends)

    return f1_scores(starmap(pair, framed)) | {"event_ratio": events["drawn"] / max(events["real"], 1)}


def _occupied(clip: Clip, ends: NDArray[np.int64]) -> NDArray[np.bool_]:
    frames = np.zeros((len(ends) + 1, 2, clip.sensor.height, clip.sensor.width), bool)
    frames[np.searchsorted(ends, clip.t, side="right"), clip.p, clip.y, clip.x] = True
    return frames[:-1]
