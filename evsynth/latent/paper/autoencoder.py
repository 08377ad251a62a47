"""The sparse autoencoder, which grows outwards from a dense core."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from evsynth.events.clip import Clip, Sensor, joined
from evsynth.events.patches import active_patches
from evsynth.latent.paper.settings import EncoderSpec, SparseCodecSpec
from evsynth.latent.paper.voxel_grids import bernoulli_events, fit_clock, voxel_grids
from evsynth.training.device import device_of
from evsynth.training.warps import deformed

HIDDEN = 3
"""The core's first layer is this many times as wide as a latent."""
CHUNK = 32
PADDING = 0.35
"""A row of a stack stands for no frame if it lies this near to zero. A typical frame's lies at 1."""


def _block(inputs: int, outputs: int, *resize: nn.Module) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1)
    nn.init.kaiming_normal_(convolution.weight)
    return nn.Sequential(convolution, nn.GELU(), *resize)


def input_adapter(spec: EncoderSpec, stage: int) -> nn.Module:
    return _block(2 * spec.bins, spec.widths[stage], nn.MaxPool2d(2))


def output_adapter(spec: EncoderSpec, stage: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(spec.widths[stage], 2 * spec.bins, 3, padding=1), nn.Sigmoid())


class Encoder(nn.Module):
    """`blocks[0]` is the core, and `blocks[s]` is what stage s adds. The last stage's adapter stays."""

    def __init__(self, spec: EncoderSpec, sensor: Sensor) -> None:
        super().__init__()
        self.spec, self.last = spec, len(spec.widths) - 1
        self.bottom = Sensor(*(-(-side // 2 ** len(spec.widths)) for side in sensor))
        width, hidden = spec.widths[0], HIDDEN * spec.latent_size
        core = nn.Sequential(
            _block(width, width),
            nn.Flatten(),
            nn.Linear(width * self.bottom.width * self.bottom.height, hidden),
            nn.GELU(),
            nn.Dropout(spec.dropout),
            nn.Linear(hidden, spec.latent_size),
        )
        added = (_block(outer, inner, nn.MaxPool2d(2)) for inner, outer in pairwise(spec.widths))
        self.blocks, self.adapter = nn.ModuleList([core, *added]), input_adapter(spec, self.last)

    def grids(self, filtered: Clip, stage: int) -> Tensor:
        """The frames of a stage. Counts are cut to 1, which is all that a sigmoid can give back."""
        size = Sensor(*(side * 2 ** (stage + 1) for side in self.bottom))
        counts = voxel_grids(filtered, self.spec.events[stage], self.spec.bins, size, self.last - stage)
        return torch.from_numpy(counts).clamp_(max=1)

    def inwards(self, x: Tensor, stage: int) -> Tensor:
        for block in reversed(list(self.blocks)[: stage + 1]):
            x = block(x)
        return x

    def forward(self, grids: Tensor) -> Tensor:
        return self.inwards(self.adapter(grids.contiguous(memory_format=torch.channels_last)), self.last)


class SparseCodec(nn.Module):
    """A span of a clip becomes a stack with a row for each frame's latent, and then rows of zeros."""

    FITTED = ("latent_scale", "clock")
    noise_hz = None

    def __init__(self, spec: SparseCodecSpec, sensor: Sensor) -> None:
        super().__init__()
        self.spec, self.sensor, self.latent_scale = spec, sensor, 1.0
        self.span_us, self.latent_shape = spec.span_us, (spec.frames, spec.latent_size)
        self.encoder, self.clock = Encoder(spec, sensor), [0.0, 1.0]
        width, (columns, rows) = spec.widths[0], self.encoder.bottom
        core = nn.Sequential(
            nn.GELU(),
            nn.Dropout(spec.dropout),
            nn.Linear(spec.latent_size, width * rows * columns),
            nn.Unflatten(1, (width, rows, columns)),
            _block(width, width, nn.Upsample(scale_factor=2)),
        )
        added = (_block(inner, outer, nn.Upsample(scale_factor=2)) for inner, outer in pairwise(spec.widths))
        self.blocks, self.adapter = nn.ModuleList([core, *added]), output_adapter(spec, self.encoder.last)

    def outwards(self, z: Tensor, stage: int) -> Tensor:
        for block in list(self.blocks)[: stage + 1]:
            z = block(z).contiguous(memory_format=torch.channels_last)
        return z

    @torch.no_grad()
    def encode(self, clips: Iterable[Clip]) -> Tensor:
        """The clips' stacks end to end, on the CPU: (Σ ceil(duration / span), frames, latent_size)."""
        spans, empty = (span for clip in clips for span in clip.spans(self.span_us)), self._empty()
        return torch.stack([self._stack(active_patches(span), empty) for span in spans])

    @torch.no_grad()
    def decode(
        self,
        latents: Tensor,
        duration_us: int,
        rng: np.random.Generator,
        boost: float = 1.0,
        warp: Tensor | None = None,
    ) -> Clip:
        spans, empty = [], self._empty()
        for stack in latents.to(device_of(self)):
            rows = stack[stack.square().mean(1).sqrt() >= PADDING] / self.latent_scale + empty
            chances = torch.cat(
                [self.adapter(self.outwards(z, self.encoder.last)) for z in rows.split(CHUNK)]
            )
            chances = chances[..., : self.sensor.height, : self.sensor.width]
            chances = chances if warp is None else deformed(chances, warp)
            spans.append(bernoulli_events(chances.cpu().numpy(), boost, self.clock, self.span_us, rng))
        return joined(spans).window(0, duration_us)

    def passed_through(self, span: Clip) -> tuple[Tensor, Tensor]:
        """A span's first frame, and each voxel's chance to fire from its latent."""
        first = active_patches(span).select(slice(self.spec.events[-1]))
        grids = self.encoder.grids(first, self.encoder.last)
        return grids, self.adapter(self.outwards(self.encoder(grids), self.encoder.last))

    @torch.no_grad()
    def calibrate(self, clips: Sequence[Clip]) -> None:
        """Fit the scale at which a frame's latent has unit variance, and the clock."""
        spans, empty = [active_patches(clip.window(0, self.span_us)) for clip in clips], self._empty()
        rows, self.clock = torch.cat([self._stack(span, empty) for span in spans]), fit_clock(spans)
        self.latent_scale /= max(rows[rows.any(1)].square().mean().sqrt().nan_to_num().item(), 1e-6)

    def _stack(self, filtered: Clip, empty: Tensor) -> Tensor:
        step = CHUNK * self.spec.events[-1]
        kept = filtered.select(slice(self.spec.frames * self.spec.events[-1]))
        stack = torch.zeros(self.latent_shape)
        for number, start in enumerate(range(0, len(kept), step)):
            grids = self.encoder.grids(kept.select(slice(start, start + step)), self.encoder.last)
            rows = (self.encoder(grids.to(empty.device)) - empty) * self.latent_scale
            stack[number * CHUNK :][: len(rows)] = rows.cpu()
        return stack

    def _empty(self) -> Tensor:
        """The latent of a frame without events, which the stacks count from."""
        columns, rows = (side * 2 ** len(self.spec.widths) for side in self.encoder.bottom)
        return self.encoder(torch.zeros(1, 2 * self.spec.bins, rows, columns, device=device_of(self)))
