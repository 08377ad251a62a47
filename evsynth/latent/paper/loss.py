"""The autoencoder's warm-up and loss, on frames of (batch, 2C, height, width)."""

import torch
from torch import Tensor

WARM_UP_EPOCHS = 6
K_ERR, K_SUBOPT, C_MIN = 1e2, 1e-3, 0.1
FIRES = 0.5
"""A sigmoid is never zero, so an output counts as an event from here on."""


def warmed_up(x: Tensor, epoch: int, halvings: int) -> Tensor:
    """Equations 1 and 2: in epoch n, from 1, all but a border of z = max(⌊8 Mₛ / M⌋, 1) (n − 1) pixels takes
    the batch's maximum. Mₛ / M is 2^−`halvings`."""
    if epoch > WARM_UP_EPOCHS:
        return x
    z, (height, width) = max(8 >> halvings, 1) * (epoch - 1), x.shape[2:]
    filled = x.clone()
    filled[..., z : max(height - z, 0), z : max(width - z, 0)] = x.max()
    return filled


def population_scale(x: Tensor, x_hat: Tensor) -> Tensor:
    """Equations 4 to 6: S = 1 + k_subopt · step · distance, where step = k_err (sign(distance) − 1) + 1.

    The paper prints sign(distance − 1), with which too many events would cost as much as too few.
    """
    distance = (x_hat >= FIRES).sum((2, 3)) - (x > 0).sum((2, 3))
    return 1 + K_SUBOPT * (K_ERR * (distance.sign() - 1) + 1) * distance


def channel_weights(x: Tensor) -> Tensor:
    """Equations 7 and 8: C_w = max(c_min, 1 − the channel's share of the frame's events)."""
    events = x.sum((2, 3))
    return (1 - events / events.sum(1, keepdim=True).clamp(min=1e-9)).clamp(min=C_MIN)


def population_loss(x: Tensor, x_hat: Tensor) -> Tensor:
    """Equations 3 and 9: Σ over channels of MSE · S · C_w, as a mean over the batch."""
    mse = torch.square(x - x_hat).mean((2, 3))
    return (mse * population_scale(x, x_hat) * channel_weights(x)).sum(1).mean()
