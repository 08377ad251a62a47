"""Starting a network from another's weights, which may be for other classes or another sensor."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from evsynth.console import say
from evsynth.latent.grid_denoiser import GridDenoiser
from evsynth.quality.classifier import Classifier

BY_CLASS = ("classes.weight", "head.1.weight", "head.1.bias")
Grid = tuple[int, int]


def inherit(
    network: nn.Module, start: nn.Module, classes: tuple[Sequence[str], Sequence[str]] = ((), ())
) -> list[str]:
    """Take over `start`'s tensors, and name those that can in no way be made to fit.

    `classes` are the network's and the start's. The rows of those that both have carry over.
    """
    own, (new, old) = network.state_dict(), classes
    given, unfit = start.state_dict() | _for_other_grid(network, start), []
    for name, tensor in given.items():
        if name in BY_CLASS and own[name].shape[1:] == tensor.shape[1:]:
            for row, class_name in enumerate(new):
                if class_name in old:
                    own[name][row] = tensor[old.index(class_name)]
            # The reader's further rows are for refusal and traits.
            if len(own[name]) - len(new) == len(tensor) - len(old):
                own[name][len(new) :] = tensor[len(old) :]
        elif name == "positions" and own[name].shape[1] == tensor.shape[1]:
            own[name][: len(tensor)] = tensor[: len(own[name])]
        elif name in own and own[name].shape == tensor.shape:
            own[name].copy_(tensor)
        elif name in own:
            unfit.append(name)
    if unfit:
        say(f"The start's sizes do not fit these, which start from nothing: {', '.join(unfit)}")
    return unfit


def _for_other_grid(network: nn.Module, start: nn.Module) -> dict[str, Tensor]:
    """The dense layers that have weights for each cell of the picture, stretched to the network's cells."""
    if isinstance(network, Classifier) and isinstance(start, Classifier) and network.cells != start.cells:
        weight = start.state_dict()["features.5.weight"].unflatten(1, (-1, *start.cells))
        return {"features.5.weight": _summing(weight, network.cells).flatten(1)}
    if (
        isinstance(network, GridDenoiser)
        and isinstance(start, GridDenoiser)
        and network.halves != start.halves
    ):

        def pictures(rows: Tensor) -> Tensor:
            return rows.detach().unflatten(1, (*start.halves, -1)).permute(0, 3, 1, 2)

        def tokens(pictures: Tensor) -> Tensor:
            return pictures.permute(0, 2, 3, 1).flatten(1)

        embed, flag = start.embed.weight.detach().split([start.embed.in_features - 1, 1], dim=1)
        return {
            "embed.weight": torch.cat([tokens(_summing(pictures(embed), network.halves)), flag], dim=1),
            "output.weight": tokens(_stretched(pictures(start.output.weight.T), network.halves)).T,
            "output.bias": tokens(_stretched(pictures(start.output.bias[None]), network.halves))[0],
        }
    return {}


def _stretched(pictures: Tensor, grid: Grid) -> Tensor:
    return F.interpolate(pictures, grid, mode="bilinear", antialias=True)


def _summing(pictures: Tensor, grid: Grid) -> Tensor:
    """For weights that sum over the cells, so that the sum stays as large."""
    return _stretched(pictures, grid) * pictures[0, 0].numel() / (grid[0] * grid[1])
