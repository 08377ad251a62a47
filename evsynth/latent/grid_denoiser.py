"""The denoiser for latents that are a grid of cells."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evsynth.latent.denoiser import Denoiser
from evsynth.latent.settings import DenoiserSpec
from evsynth.traits import Traits


def _spatial(layer: nn.Module, x: Tensor) -> Tensor:
    """Convolve each picture of (clips, window, rows, columns, channels)."""
    return layer(x.flatten(0, 1).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).unflatten(0, x.shape[:2])


def _temporal(layer: nn.Module, x: Tensor) -> Tensor:
    return layer(x.flatten(2, 3).permute(0, 3, 1, 2)).permute(0, 2, 3, 1).unflatten(2, x.shape[2:4])


class GridDenoiser(Denoiser):
    """A U-Net with the transformer at its bottom. The transformer decides how the whole body moves, and the
    convolutions, which all cells share, draw its edges."""

    # A hand shows in a grid through much noise, so its path is settled early.
    logit_sigma = (0.9, 1.3)

    def __init__(self, spec: DenoiserSpec, shape: tuple[int, ...], n_classes: int, traits: Traits) -> None:
        channels, rows, columns = self.shape = shape
        fine, coarse, self.halves = spec.width // 8, 3 * spec.width // 8, (-(-rows // 2), -(-columns // 2))
        super().__init__(
            spec, channels * rows * columns, n_classes, traits, self.halves[0] * self.halves[1] * coarse
        )
        self.sizes = [fine, fine, coarse, coarse, coarse, coarse, fine, fine]
        self.film = nn.Linear(spec.width, sum(self.sizes))
        self.stem = nn.Conv2d(3 * channels + 1, fine, 3, padding=1)
        self.down = nn.Conv2d(fine, coarse, 2, 2)
        self.before, self.after = (nn.Conv2d(coarse, coarse, 3, padding=1) for _ in range(2))
        self.over_time = nn.Conv2d(coarse, coarse, (3, 1), padding=(1, 0))
        self.up = nn.Linear(coarse, 4 * fine)
        self.refine = nn.Conv2d(fine, fine, 3, padding=1)
        self.head = nn.Conv2d(fine, 2 * channels, 3, padding=1)
        del self.skip
        for parameter in (*self.film.parameters(), *self.head.parameters()):
            nn.init.zeros_(parameter)

    def forward(
        self, z: Tensor, sigma: Tensor, condition: Tensor, given: Tensor, present: Tensor | None = None
    ) -> Tensor:
        """v = a + b z. Both vary by cell, since an empty cell holds nothing but noise."""
        c, (rows, columns) = self._context(sigma, condition), self.shape[1:]
        film = iter(self.film(F.silu(c))[:, None, None, None].split(self.sizes, dim=4))

        def active(x: Tensor) -> Tensor:
            return F.silu(torch.addcmul(next(film), x, 1 + next(film)), inplace=True)

        z = z.unflatten(2, self.shape).permute(0, 1, 3, 4, 2)
        around = F.pad(z, (0, 0, 0, columns % 2, 0, rows % 2, 1, 1))
        flag = given[..., None, None, None].expand(*given.shape, *around.shape[2:4], 1)
        fine = _spatial(self.stem, torch.cat([around[:, :-2], around[:, 1:-1], around[:, 2:], flag], dim=4))
        x = _spatial(self.down, active(fine))
        x = x + _spatial(self.before, active(x))
        x = x + self._transformed(F.silu(x).flatten(2), c, given, present).view(x.shape)
        x = x + _temporal(self.over_time, F.silu(x))
        x = x + _spatial(self.after, active(x))
        x = self.up(F.silu(x)).unflatten(4, (2, 2, -1)).transpose(3, 4).reshape(fine.shape) + fine
        x = x + _spatial(self.refine, active(x))
        a, b = _spatial(self.head, F.silu(x))[:, :, :rows, :columns].float().chunk(2, dim=4)
        return torch.addcmul(a, b, z).permute(0, 1, 4, 2, 3).flatten(2)
