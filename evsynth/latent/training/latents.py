"""Training clips as latents, encoded once before the denoiser trains."""

import numpy as np
import torch
from torch import Tensor

from evsynth.console import progress
from evsynth.events.clip import Clip
from evsynth.formats.rows import Row
from evsynth.latent.codec import PoissonCodec
from evsynth.training.augment import packed, unpacked
from evsynth.training.clips import ClipPool, whole_spans
from evsynth.training.device import best_device, mixed_precision
from evsynth.training.settings import CLOCKED_SPANS, Augmentation
from evsynth.training.warps import random_warps, warped

MAX_VARIANTS = 256


class LatentPool:
    """The latents of each clip and of augmented versions of it, about `wanted` in all, end to end."""

    def __init__(
        self, codec: PoissonCodec, splits: list[ClipPool], augmentation: Augmentation, wanted: int
    ) -> None:
        """The first of `splits` is augmented."""
        plain = sum(whole_spans(row.duration_us, codec.span_us) for row in splits[0].rows)
        variants = [min(max(wanted // plain, 1), MAX_VARIANTS)] + [1] * len(splits[1:])
        codec.to(device := best_device())
        unwarped = random_warps(1, codec.sensor, augmentation.scaled(0), device)
        latents, self._place, start = [], {}, 0
        with progress("encoding", sum(map(len, splits)), "clip") as bar:
            for clips, count in zip(splits, variants, strict=False):
                for clip, row in clips:
                    warps = torch.cat([unwarped, random_warps(count - 1, codec.sensor, augmentation, device)])
                    latents.append(_encoded(codec, clip, warps).flatten(0, 1))
                    self._place[row.clip_id] = start, len(latents[-1]) // count, count
                    start += len(latents[-1])
                    bar.update()
        codec.cpu()
        self.latents = torch.cat(latents)

    def windows(self, rows: list[Row], rng: np.random.Generator, window: int) -> list[Tensor]:
        """A window of each clip, as indices into `latents`, and which of those lie within the clip."""
        start, length, variants = np.array([self._place[row.clip_id] for row in rows]).T[..., None]
        position = rng.integers(np.maximum(length - window, 0) + 1) + np.arange(window)
        index = start + rng.integers(variants) * length + np.minimum(position, length - 1)
        return [torch.from_numpy(index), torch.from_numpy(position < length)]


@torch.no_grad()
def _encoded(codec: PoissonCodec, clip: Clip, warps: Tensor) -> Tensor:
    """(warps, spans, latent_size). A long clip gives up a span, so versions can start at other frames."""
    spec, spans = codec.spec, whole_spans(clip.duration_us, codec.span_us)
    spare = int(spans > CLOCKED_SPANS)
    pieces = []
    for first in range(0, spans - spare, codec.chunk):
        length = min(codec.chunk, spans - spare - first)
        places, _ = packed(
            [clip.window(first * spec.span_us, (length + spare) * spec.span_us)], spec, codec.sensor
        )
        channels = unpacked(places.to(warps.device), length + spare, spec, codec.sensor).flatten(0, 1)
        versions = []
        for numbers in torch.arange(len(warps)).split(codec.chunk // length):
            starts = (2 * spare * (numbers % spec.frames)).tolist()
            counts = torch.stack([channels[start : start + 2 * spec.frames * length] for start in starts])
            counts = warped(counts, warps[numbers[0] : numbers[-1] + 1]).view(
                -1, 2 * spec.frames, *counts.shape[2:]
            )
            with mixed_precision(warps.device):
                versions.append(codec.latents(counts).half().unflatten(0, (-1, length)))
        pieces.append(torch.cat(versions))
    return torch.cat(pieces, dim=1)
