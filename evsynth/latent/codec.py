"""The autoencoder: events to latents and back, timestamps included. Nothing else sees its frames."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from evsynth.events.clip import Clip, Sensor, joined
from evsynth.events.frames import stacked_frames
from evsynth.events.timing import IntervalMap, fit_intervals, noise_hz, retimed
from evsynth.latent.firing import Pixels
from evsynth.latent.settings import CodecSpec
from evsynth.training.device import device_of
from evsynth.training.warps import deformed

MAX_GRID = 32
GRID_PATCH, GRID_LEVELS = 4, 3
CHUNK_VOXELS = {"cpu": 2**20, "cuda": 2**26}
MAX_LOG_RATE = 6.0
REGULARITIES = (1.0, 0.25, 0.5, 2.0, 4.0, 8.0, 16.0)


class Residual(nn.Module):
    def __init__(self, channels: int, deep: bool) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(channels, channels, 3, padding=1)
        self.mix = (
            nn.Sequential(nn.SiLU(inplace=True), nn.Conv2d(channels, channels, 1)) if deep else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(self.convolution(F.silu(x))).add_(x)


def _dense_latents(bottom: tuple[int, ...], size: int) -> tuple[list[nn.Module], nn.Module]:
    """The layers from the coarsest grid to a latent's mean and log variance, and those back."""
    flat = math.prod(bottom)
    return [nn.Flatten(), nn.LayerNorm(flat), nn.Linear(flat, 2 * size)], nn.Linear(size, flat)


def _grid_latents(bottom: tuple[int, ...], size: int) -> tuple[list[nn.Module], nn.Module]:
    width, *grid = bottom
    down = [Residual(width, True), nn.SiLU(), nn.Conv2d(width, 2 * size, 1), nn.Flatten()]
    up = [nn.Unflatten(1, (size, *grid)), nn.Conv2d(size, width, 3, padding=1), Residual(width, True)]
    return down, nn.Sequential(*up)


class PoissonCodec(nn.Module):
    """A variational autoencoder whose output is the log of each voxel's expected count.

    One latent stands for `spec.frames` frames. Patches of pixels are folded into channels at both ends,
    so that no convolution runs at the sensor's own size.
    """

    FITTED = ("latent_scale", "regularity", "intervals", "noise_hz")
    """What `calibrate` finds, and `config.json` holds."""

    def __init__(self, spec: CodecSpec, sensor: Sensor) -> None:
        super().__init__()
        self.spec, self.sensor, self.latent_scale, self.regularity = spec, sensor, 1.0, 1.0
        self.intervals: IntervalMap | None = None
        self.noise_hz: Sequence[float] | None = None
        gridded = spec.name == "poisson-grid"
        self.patch = GRID_PATCH if gridded else -(-max(sensor) // MAX_GRID)
        self.grids = [(-(-sensor.height // self.patch), -(-sensor.width // self.patch))]
        while len(self.grids) < GRID_LEVELS if gridded else max(self.grids[-1]) > 5:
            self.grids.append((-(-self.grids[-1][0] // 2), -(-self.grids[-1][1] // 2)))
        widths = [spec.width * 2**n if gridded else spec.width * (n + 2) // 2 for n in range(len(self.grids))]
        folded = 2 * spec.frames * self.patch**2
        self.bottom = (widths[-1], *self.grids[-1])
        self.latent_shape = (spec.latent_size, *self.grids[-1]) if gridded else (spec.latent_size,)

        self.encoder = nn.Sequential(nn.Conv2d(folded, widths[0], 1))
        for fine, coarse in pairwise(widths):
            self.encoder.extend([nn.SiLU(), nn.Conv2d(fine, coarse, 3, 2, 1), Residual(coarse, gridded)])
        narrowing, self.expand = (_grid_latents if gridded else _dense_latents)(self.bottom, spec.latent_size)
        self.encoder.extend(narrowing)
        self.rises = nn.ModuleList(
            nn.Sequential(
                Residual(coarse, gridded), nn.SiLU(), nn.Conv2d(coarse, 4 * fine, 1), nn.PixelShuffle(2)
            )
            for coarse, fine in pairwise(reversed(widths))
        )
        self.head = nn.Sequential(Residual(widths[0], gridded), nn.SiLU(), nn.Conv2d(widths[0], folded, 1))
        self.log_base_rate = nn.Parameter(torch.full((), -3.0))

    @property
    def span_us(self) -> int:
        """The time that one latent stands for."""
        return self.spec.span_us

    def inputs(self, clips: Sequence[Clip]) -> Tensor:
        """Counts for every latent of every clip: (latents, 2 · frames, height, width)."""
        counts = [stacked_frames(clip, self.spec.step_us, self.spec.frames) for clip in clips]
        return torch.from_numpy(np.concatenate(counts))

    def posterior(self, counts: Tensor) -> tuple[Tensor, Tensor]:
        """Mean and log variance of the latents, each (latents, latent_size)."""
        mean, log_variance = self.encoder(self._fold(counts.log1p())).float().chunk(2, dim=1)
        return mean, (log_variance - 4).clamp(-20, 4)

    def log_rate(self, z: Tensor) -> Tensor:
        return (self._unfold(self._folded(z)).float() + self.log_base_rate).clamp(max=MAX_LOG_RATE)

    def loss(self, seen: Tensor, counts: Tensor, beta: float) -> Tensor:
        """A voxel's share of Σ (λ − n log λ) + β KL(q(z | seen) ‖ N(0, I)), where n are the `counts`."""
        mean, log_variance = self.posterior(seen)
        log_rate = self.log_rate(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum() / 2
        return ((log_rate.exp() - counts * log_rate).sum() + beta * divergence) / counts.numel()

    def latents(self, counts: Tensor) -> Tensor:
        return self.posterior(counts)[0] * self.latent_scale

    @torch.no_grad()
    def encode(self, clips: Iterable[Clip]) -> Tensor:
        """The clips' latents end to end, on the CPU: (Σ ceil(duration / span), latent_size)."""
        spans = (span for clip in clips for span in clip.spans(self.span_us))
        means = []
        while chunk := list(islice(spans, self.chunk)):
            means.append(self.latents(self.inputs(chunk).to(device_of(self))).cpu())
        return torch.cat(means)

    def passed_through(self, span: Clip) -> tuple[Tensor, Tensor]:
        """A span's counts, and those that the decoder expects from its latent."""
        counts = self.inputs([span])
        return counts, self.log_rate(self.posterior(counts)[0]).exp()

    def decode(
        self,
        latents: Tensor,
        duration_us: int,
        rng: np.random.Generator,
        boost: float = 1.0,
        warp: Tensor | None = None,
    ) -> Clip:
        """Draw the events of the first `duration_us` that `latents` stand for."""
        pixels = Pixels(self.sensor, self.patch, self.regularity, rng)
        rates = (self._rate(chunk, boost, warp) for chunk in latents.split(self.chunk))
        clip = joined([pixels.fire(rate, self.spec.step_us) for rate in rates])
        return (retimed(clip, self.intervals) if self.intervals else clip).window(0, duration_us)

    def calibrate(self, clips: Sequence[Clip], rng: np.random.Generator) -> None:
        """Fit to real clips the scale that gives latents unit variance; the regularity at which decoded
        events fill as many voxels as the real ones do; the intervals within a span;
        and the deciles of their noise."""
        latents = [self.encode([clip]) for clip in clips]
        scale = 1 / torch.cat(latents).square().mean().sqrt().item()
        self.latent_scale, self.intervals = self.latent_scale * scale, None

        def drawn() -> list[Clip]:
            return [self.decode(z * scale, c.duration_us, rng) for z, c in zip(latents, clips, strict=True)]

        def spread(clips: Sequence[Clip]) -> float:
            filled = sum(int(self.inputs([clip]).count_nonzero()) for clip in clips)
            return filled / max(sum(map(len, clips)), 1)

        real, misfit = spread(clips), {}
        for regularity in REGULARITIES:
            self.regularity = regularity
            misfit[regularity] = abs(spread(drawn()) - real)
        self.regularity = min(misfit, key=misfit.__getitem__)
        self.intervals = fit_intervals(drawn(), clips, self.span_us)
        self.noise_hz = np.quantile(list(map(noise_hz, clips)), np.linspace(0.05, 0.95, 10)).tolist()

    def _fold(self, x: Tensor) -> Tensor:
        rows, columns = (side * self.patch for side in self.grids[0])
        if (columns, rows) != self.sensor:
            x = F.pad(x, (0, columns - self.sensor.width, 0, rows - self.sensor.height))
        return F.pixel_unshuffle(x, self.patch).contiguous(memory_format=torch.channels_last)

    def _unfold(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(x, self.patch)[..., : self.sensor.height, : self.sensor.width]

    def _folded(self, z: Tensor) -> Tensor:
        x = self.expand(z).reshape(-1, *self.bottom).contiguous(memory_format=torch.channels_last)
        for rise, (rows, columns) in zip(self.rises, reversed(self.grids[:-1]), strict=True):
            x = rise(x)[..., :rows, :columns]
        return self.head(x)

    @torch.no_grad()
    def _rate(self, latents: Tensor, boost: float, warp: Tensor | None) -> NDArray[np.float32]:
        """exp(`log_rate`), with its patches still folded: unfolding would cost more than firing does."""
        x = self._folded(latents.to(device_of(self)) / self.latent_scale)
        if warp is not None:
            x = self._fold(deformed(self._unfold(x), warp))
        x.add_(self.log_base_rate + math.log(boost))
        rate = x.clamp_(max=MAX_LOG_RATE).exp_().permute(0, 2, 3, 1).contiguous()
        return rate.unflatten(3, (self.spec.frames, 2, self.patch, self.patch)).cpu().numpy()

    @property
    def chunk(self) -> int:
        """Latents whose frames are held at once, so that memory does not grow with a clip's length."""
        return max(1, CHUNK_VOXELS[device_of(self).type] // (2 * self.spec.frames * math.prod(self.sensor)))
