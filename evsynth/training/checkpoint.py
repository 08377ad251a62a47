"""A training run's whole state in one safetensors file, which is replaced only once it is written."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from evsynth.files import new_file
from evsynth.training.curves import CurvePoint


def save_checkpoint(
    path: Path, network: nn.Module, optimisers: Sequence[torch.optim.Optimizer], curve: list[CurvePoint]
) -> None:
    tensors = {f"network/{name}": tensor for name, tensor in network.state_dict().items()}
    for phase, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{phase}/{parameter}/{name}": tensor for name, tensor in state.items()}
    content = save(
        {key: tensor.contiguous() for key, tensor in tensors.items()}, {"curve": json.dumps(curve)}
    )
    with new_file(path) as partial:
        partial.write_bytes(content)


def load_checkpoint(
    path: Path, network: nn.Module, optimisers: Sequence[torch.optim.Optimizer]
) -> list[CurvePoint]:
    """Restore the network and optimisers, and return the curve so far: empty, without a whole checkpoint."""
    try:
        opened = safe_open(path, "pt")
    except (FileNotFoundError, SafetensorError):
        return []
    weights = {}
    states = [optimiser.state_dict() for optimiser in optimisers]
    with opened as file:
        for key in file.keys():  # noqa: SIM118
            owner, name = key.split("/", 1)
            if owner == "network":
                weights[name] = file.get_tensor(key)
            else:
                parameter, name = name.split("/")
                states[int(owner)]["state"].setdefault(int(parameter), {})[name] = file.get_tensor(
                    key
                ).clone()
        curve = [CurvePoint(*point) for point in json.loads(file.metadata()["curve"])]
    network.load_state_dict(weights)
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return curve
