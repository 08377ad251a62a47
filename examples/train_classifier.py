"""Train a small classifier on a dataset, and test it on held-out clips.

python examples/train_classifier.py data/dataset                    # on its own validation split
python examples/train_classifier.py data/dataset --test data/real   # on the source's test split
"""

import argparse
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader

import evsynth

STEPS, SIDE = 24, 32


def to_voxels(events: np.ndarray, sensor_size: tuple[int, int, int], duration_us: int) -> torch.Tensor:
    """Count the events of the first `duration_us` in a grid of (polarity, time, y, x)."""
    events = events[events["t"] < duration_us]
    p, t, y, x = (events[name].astype(np.int64) for name in "ptyx")
    counts = np.zeros((2, STEPS, SIDE, SIDE), np.float32)
    cell = (p, t * STEPS // duration_us, y * SIDE // sensor_size[1], x * SIDE // sensor_size[0])
    np.add.at(counts, cell, np.float32(1))
    return torch.from_numpy(np.log1p(counts))


def network(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((2, 16), (16, 32), (32, 64)):
        layers += [nn.Conv3d(inputs, outputs, 3, stride=2, padding=1), nn.GroupNorm(4, outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool3d((1, 4, 4)), nn.Flatten(), nn.Linear(1024, classes))


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small classifier on a dataset.")
    parser.add_argument("dataset", help="the dataset whose train split is learned")
    parser.add_argument("--test", metavar="DATASET", help="test on this one's test split instead")
    parser.add_argument("--epochs", type=int, default=10)
    args = parser.parse_args()

    try:
        train = evsynth.open(args.dataset, "train")
        test = evsynth.open(args.test, "test") if args.test else evsynth.open(args.dataset, "validation")
    except evsynth.UserError as error:
        parser.error(str(error))
    if test.classes != train.classes:
        parser.error(f"The classes differ: {train.classes} and {test.classes}.")
    for clips in (train, test):
        clips.transform = partial(
            to_voxels, sensor_size=clips.sensor_size, duration_us=train.clip(0).duration_us
        )

    torch.manual_seed(0)
    model = network(len(train.classes))
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for epoch in range(args.epochs):
        losses = []
        for voxels, labels in DataLoader(train, batch_size=16, shuffle=True, num_workers=1):
            loss = nn.functional.cross_entropy(model(voxels), labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}")

    with torch.no_grad():
        right = sum(int((model(x).argmax(1) == y).sum()) for x, y in DataLoader(test, batch_size=64))
    print(f"right on {right} of {len(test)} held-out clips")


if __name__ == "__main__":
    main()
