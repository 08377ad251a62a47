"""Training clips as latents, encoded once before the denoiser trains."""

import numpy as np
import torch
from torch import Tensor

from evsynth.console import progress
from evsynth.formats.dataset import Row
from evsynth.models.codec import PoissonCodec
from evsynth.models.device import best_device
from evsynth.training.clips import ClipPool, whole_spans

MAX_VARIANTS = 256


class LatentPool:
    """The latents of each clip and of augmented versions of it, about `wanted` in all, end to end."""

    def __init__(self, codec: PoissonCodec, clips: ClipPool, wanted: int, rng: np.random.Generator) -> None:
        plain = sum(whole_spans(row["duration_us"], codec.span_us) for row in clips.rows)
        variants = min(max(wanted // plain, 1), MAX_VARIANTS)
        self.clips, self.variants = clips, variants
        codec.to(best_device())
        latents, self._place, start = [], {}, 0
        with progress("encoding", len(clips), "clip") as bar:
            for clip, row in clips:
                length = whole_spans(clip.duration_us, codec.span_us)
                clip = clip.window(0, length * codec.span_us)
                latents.append(
                    codec.encode(clips.augmented(clip, rng) if n else clip for n in range(variants))
                )
                self._place[row["clip_id"]] = start, length
                start += variants * length
                bar.update()
        codec.cpu()
        self._latents = torch.cat(latents)

    def windows(self, rng: np.random.Generator, count: int, window: int) -> tuple[Tensor, Tensor, list[Row]]:
        """Latents (count, window, latent_size), which of them lie within their clip, and the clips' rows."""
        rows = self.clips.draw(rng, count)
        start, length = np.array([self._place[row["clip_id"]] for row in rows]).T[..., None]
        first = rng.integers(np.maximum(length - window, 0) + 1)
        position = first + np.arange(window)
        index = (
            start + rng.integers(self.variants, size=(count, 1)) * length + np.minimum(position, length - 1)
        )
        return self._latents[torch.from_numpy(index)], torch.from_numpy(position < length), rows
