#!/usr/bin/env python3
"""Trains the two networks that weigh Auto's candidates. Needs numpy and soundfile.

From the project's root: tools/train_blend.py FOLDER_OF_CLEAN_CLIPS
tools/gather_clips.py makes the clips that the present weights learned from.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Layers = list[Floats]

HIDDEN = 64
GAPS_IN_BATCH = 32
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.2
# The loss is the log of each gap's error, plus this much of the mean log error of its cells.
CELL_LOSS = 0.3
# Per-candidate features: dissent, level and overall dissent, and with a trial its two errors.
FEATURES = {"brief": 3, "thorough": 5}


def draw_case(audio: Floats, rate: int, random: np.random.Generator) -> list[int] | None:
    """The excerpt and its gaps in samples: isolated, or as under dense loss or short look-ahead."""

    def samples(least_ms: float, most_ms: float) -> int:
        return int(rate / 1000 * np.exp(random.uniform(np.log(least_ms), np.log(most_ms))))

    length = samples(2, 220) if random.random() < 0.25 else samples(5, 80)
    start = int(random.integers(rate // 2, len(audio) - rate * 3 // 5))
    after = rate * 35 // 100 - length
    if random.random() < 0.55:
        after = 0 if random.random() < 0.3 else samples(1, 130)
    gaps = [start, start + length]
    while random.random() < (0.45 if after < rate // 10 else 0.1) and gaps[0] > rate // 3:
        end = gaps[0] - samples(5, 150)
        gaps = [end - samples(5, 80), end, *gaps]
    loud = audio[start : start + length].std() > 0.03 * audio.std()
    return [max(0, start - 4 * rate), start + length + after, *gaps] if loud else None


def write_cases(clips: list[Path], folder: Path, gaps_in_clip: int) -> None:
    random = np.random.default_rng(0)
    with open(folder / "cases.txt", "w") as cases:
        for index, path in enumerate(clips):
            audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
            audio[:, 0].tofile(folder / f"{index}.f32")
            for _ in range(gaps_in_clip):
                if case := draw_case(audio[:, 0], rate, random):
                    print(f"{index}.f32", rate, *case, file=cases)


class Examples:
    """The rows that src/inpaint/auto/examples.rs writes, one for each cell."""

    def __init__(self, path: Path) -> None:
        numbers = np.fromfile(path, np.float32)
        self.candidates, features = numbers[:2].astype(int)
        upper = np.triu_indices(self.candidates)
        rows = numbers.reshape(-1, 5 + features + len(upper[0]))
        self.features, self.triangles = rows[:, 5 : 5 + features], rows[:, 5 + features :]
        self.square = np.zeros((self.candidates,) * 2, int)
        self.square[upper] = self.square.T[upper] = np.arange(len(upper[0]))
        self.starts = np.r_[0, np.flatnonzero(np.diff(rows[:, 2])) + 1, len(rows)]
        self.cases, self.energies, self.rests = rows[self.starts[:-1], 2:5].T


def forward(
    layers: Layers, examples: Examples, cells: Indices
) -> tuple[Floats, tuple[Floats, ...]]:
    """Mirrors Network::weigh. Returns each cell's error, and what its gradient needs."""
    count, x = examples.candidates, examples.features[cells]
    first = np.maximum(x @ layers[0][:-1] + layers[0][-1], 0)
    second = first + np.maximum(first @ layers[1][:-1] + layers[1][-1], 0)
    scores, says = np.split(second @ layers[2][:-1] + layers[2][-1], [count], 1)
    own = x[:, : count * says.shape[1]].reshape(len(x), -1, count)
    scores = scores + (says[:, None] @ own)[:, 0]
    weights = np.exp(scores - scores.max(1, keepdims=True))
    weights /= weights.sum(1, keepdims=True)
    gram = np.take(examples.triangles[cells], examples.square, 1)
    slope = (gram @ weights[:, :, None])[:, :, 0]
    errors = (slope * weights).sum(1)
    return errors, (x, first, second, own, weights * (slope - errors[:, None]))


def gradients(layers: Layers, examples: Examples, gaps: Indices) -> Layers:
    starts, sizes = examples.starts[gaps], np.diff(examples.starts)[gaps]
    cells = np.concatenate([np.arange(start, start + n) for start, n in zip(starts, sizes)])
    errors, (x, first, second, own, by_score) = forward(layers, examples, cells)
    totals = np.add.reduceat(errors, np.cumsum(sizes) - sizes) + examples.rests[gaps]
    # Errors under -40 dB are not worth chasing.
    totals = np.repeat(totals + 1e-4 * examples.energies[gaps], sizes)
    by_error = 1 / totals + CELL_LOSS / np.repeat(sizes, sizes) / (errors + 0.003 * totals)
    by_score *= by_error[:, None]
    by_output = np.concatenate([by_score, (own @ by_score[:, :, None])[:, :, 0]], 1)
    by_second = by_output @ layers[2][:-1].T
    by_further = by_second * (second > first)
    by_first = (by_second + by_further @ layers[1][:-1].T) * (first > 0)
    pairs = (x, by_first), (first, by_further), (second, by_output)
    return [np.vstack([inputs.T @ slopes, slopes.sum(0)]) for inputs, slopes in pairs]


def train(examples: Examples, features: int, epochs: int) -> Layers:
    """Adam with weight decay. Each layer has a row for each input and one of biases."""
    random = np.random.default_rng(0)
    sizes = examples.features.shape[1], HIDDEN, HIDDEN, examples.candidates + features
    layers = [
        np.float32(random.normal(0, gain / inputs**0.5, (inputs + 1, outputs)))
        for inputs, outputs, gain in zip(sizes, sizes[1:], (1, 1, 0.1))
    ]
    means, squares = [0 * layer for layer in layers], [0 * layer for layer in layers]
    order = np.concatenate([random.permutation(len(examples.cases)) for _ in range(epochs)])
    batches = np.array_split(order, len(order) // GAPS_IN_BATCH)
    for step, gaps in enumerate(batches, 1):
        rate = LEARNING_RATE * min(step / 20, 1) * (1 - step / len(batches))
        slopes = gradients(layers, examples, gaps)
        for layer, slope, mean, square in zip(layers, slopes, means, squares):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope - square)
            size = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            layer -= rate * (mean / size + WEIGHT_DECAY * layer)
    return layers


def save(layers: Layers, candidates: int, path: str) -> None:
    """Little-endian f32: the counts of candidates, inputs, hidden units and outputs; the layers."""
    header = [candidates, len(layers[0]) - 1, HIDDEN, layers[2].shape[1]]
    np.concatenate([header, *map(np.ravel, layers)]).astype("<f4").tofile(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="WAV files of 5 to 20 s: music, solo, speech")
    parser.add_argument("--gaps", type=int, default=80, help="gaps cut into each clip")
    parser.add_argument("--epochs", type=int, default=12)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cases(sorted(args.clips.glob("*.wav")), folder, args.gaps)
        cargo = "cargo test --release --lib write_training -- --ignored"
        subprocess.run(cargo.split(), env=os.environ | {"LACUNA_TRAINING": name}, check=True)
        for effort, features in FEATURES.items():
            examples = Examples(folder / f"{effort}.examples")
            layers = train(examples, features, args.epochs)
            save(layers, examples.candidates, f"src/inpaint/auto/{effort}.weights")


if __name__ == "__main__":
    main()
