"""The small networks of src/inpaint/network.rs, and their training."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
# Each has a row for each input and one of biases.
Layers = list[Floats]
# From the outputs of a batch to the slope of its loss by them.
Slope = Callable[[Floats], Floats]


def fresh(inputs: int, hidden: int, outputs: int) -> Layers:
    random = np.random.default_rng(0)
    sizes = pairwise((inputs, hidden, hidden, outputs))
    return [
        random.normal(0, gain / rows**0.5, (rows + 1, columns)).astype(np.float32)
        for (rows, columns), gain in zip(sizes, (1, 1, 0.1), strict=True)
    ]


def forward(layers: Layers, features: Floats) -> tuple[Floats, Floats, Floats]:
    """The two hidden layers and the outputs."""
    first = np.maximum(features @ layers[0][:-1] + layers[0][-1], 0)
    second = first + np.maximum(first @ layers[1][:-1] + layers[1][-1], 0)
    return first, second, second @ layers[2][:-1] + layers[2][-1]


def gradients(layers: Layers, features: Floats, slope: Slope) -> Layers:
    first, second, outputs = forward(layers, features)
    by_output = slope(outputs)
    by_second = by_output @ layers[2][:-1].T
    by_further = by_second * (second > first)
    by_first = (by_second + by_further @ layers[1][:-1].T) * (first > 0)
    pairs = (features, by_first), (first, by_further), (second, by_output)
    return [np.vstack([inputs.T @ slopes, slopes.sum(0)]) for inputs, slopes in pairs]


def train(
    layers: Layers,
    batches: list[Indices],
    batch: Callable[[Indices], tuple[Floats, Slope]],
    learning_rate: float,
    weight_decay: float,
) -> None:
    """Adam with weight decay, at a rate that falls to zero."""
    means, squares = [0 * layer for layer in layers], [0 * layer for layer in layers]
    for step, indices in enumerate(batches, 1):
        rate = learning_rate * min(step / 20, 1) * (1 - step / len(batches))
        slopes = gradients(layers, *batch(indices))
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            size = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            layer -= rate * (mean / size + weight_decay * layer)


def shuffled(indices: Indices, size: int, epochs: int) -> list[Indices]:
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(indices) for _ in range(epochs)])
    return np.array_split(order, len(order) // size)


def save(layers: Layers, path: Path) -> None:
    """Little-endian f32: the counts of inputs, hidden units and outputs, and then the layers."""
    header = np.array([len(layers[0]) - 1, *(layer.shape[1] for layer in layers[1:])])
    np.concatenate([header, *(layer.ravel() for layer in layers)]).astype("<f4").tofile(path)


def load(path: Path) -> Layers:
    numbers = np.fromfile(path, "<f4")
    inputs, hidden, outputs = numbers[:3].astype(int)
    ends = np.cumsum([3, (inputs + 1) * hidden, (hidden + 1) * hidden])
    parts = zip(np.split(numbers, ends)[1:], (hidden, hidden, outputs), strict=True)
    return [part.reshape(-1, columns) for part, columns in parts]
