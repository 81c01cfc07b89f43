#!/usr/bin/env python3
"""Trains a network of the repair: one of Auto's two blends, or the levels that Texture aims at.

From the project's root, with numpy and soundfile: tools/train_repair.py NETWORK CLIPS
tools/gather_clips.py makes the clips.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile

import network
from network import Floats, Indices, Layers, Slope

WEIGHTS = {
    "brief": Path("src/inpaint/auto/brief.weights"),
    "thorough": Path("src/inpaint/auto/thorough.weights"),
    "levels": Path("src/inpaint/texture/levels.weights"),
}
GAPS_IN_CLIP = {"brief": 14, "thorough": 16, "levels": 100}
WRITER = "cargo run --release --no-default-features --features training --example repair-examples"
# Examples are in the order of their clips, and the last of them are kept for a check.
CHECKED_SHARE = 0.06
# Features of each candidate: dissent, level and overall dissent; with a trial, three more.
OWN_FEATURES = {"brief": 3, "thorough": 6}
# As in src/inpaint/auto/blend.rs.
OVERSHOOT = 0.5
# A blend's loss is the log of each gap's error, plus this much of the mean log error of its cells.
CELL_LOSS = 0.3
# As in src/inpaint/texture/levels.rs.
BANDS = 11


def draw_case(name: str, audio: Floats, rate: int, random: np.random.Generator) -> list[int]:
    """The excerpt and its gaps in samples: isolated, or as under dense loss or short look-ahead."""

    def samples(least_ms: float, most_ms: float) -> int:
        return int(rate / 1000 * np.exp(random.uniform(np.log(least_ms), np.log(most_ms))))

    length = samples(5, 60) if random.random() < 0.8 else samples(2, 220)
    if name == "levels":
        length = samples(10, 240)
    start = int(random.integers(rate // 2, len(audio) - rate * 3 // 5))
    after = rate * 35 // 100 - length
    if name != "thorough" and random.random() < 0.75:
        after = 0 if random.random() < 0.4 else samples(1, 130)
    gaps = [start, start + length]
    while random.random() < {"brief": 0.45, "thorough": 0.1, "levels": 0}[name]:
        end = gaps[0] - samples(5 if name == "brief" else 30, 150)
        if end > rate // 8:
            gaps = [end - samples(5, 80), end, *gaps]
    # A blend matters where there is sound. Levels must know pauses too.
    level = audio[start : start + length].std() / audio[::8].std()
    past = rate * 3 // 4 if name == "levels" else 4 * rate
    first = max(0, min(start - past, gaps[0]))
    return [first, start + length + after, *gaps] if level > 0.03 or name == "levels" else []


def write_examples(name: str, clips: Path, output: Path) -> None:
    random = np.random.default_rng(0)
    paths = sorted(clips.glob("*.wav"))
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "cases.txt")
        with listing.open("w") as cases:
            for index in random.permutation(len(paths)):
                audio, rate = soundfile.read(paths[index], dtype="float32")
                audio.tofile(Path(folder, f"{index}.f32"))
                # Speech is what low latency and Texture are mostly for.
                extra = name != "thorough" and paths[index].name.startswith("speech")
                for _ in range(GAPS_IN_CLIP[name] * (1 + extra)):
                    if case := draw_case(name, audio, rate, random):
                        print(f"{index}.f32", rate, *case, file=cases)
        with output.open("wb") as file:
            subprocess.run([*WRITER.split(), name, listing], stdout=file, check=True)


class Blend:
    """The cells of gaps, as src/inpaint/training.rs writes them."""

    def __init__(self, numbers: Floats, own_features: int) -> None:
        self.candidates, features = numbers[:2].astype(int)
        upper = np.triu_indices(self.candidates)
        rows = numbers.reshape(-1, 5 + features + len(upper[0]))
        self.features, self.triangles = rows[:, 5 : 5 + features], rows[:, 5 + features :]
        self.square = np.zeros((self.candidates,) * 2, int)
        self.square[upper] = self.square.T[upper] = np.arange(len(upper[0]))
        self.starts = np.r_[0, np.flatnonzero(np.diff(rows[:, 2])) + 1, len(rows)]
        self.energies, self.rests = rows[self.starts[:-1], 3:5].T
        self.own_features, self.count = own_features, len(self.energies)
        self.sizes = features, 64, 2 * (self.candidates + own_features)

    def cells(self, gaps: Indices) -> Indices:
        return np.concatenate([np.arange(*self.starts[gap : gap + 2]) for gap in gaps])

    def loss(self, gaps: Indices, outputs: Floats) -> tuple[float, Floats]:
        """Mirrors `weigh`. Returns the mean error of a gap in decibels, and the slope."""
        cells, sizes, count = self.cells(gaps), np.diff(self.starts)[gaps], self.candidates
        own = self.features[cells, : count * self.own_features].reshape(len(cells), -1, count)
        heads = outputs.reshape(len(cells), 2, -1)
        scores = heads[..., :count] + heads[..., count:] @ own
        shares = np.exp(scores - scores.max(2, keepdims=True))
        shares /= shares.sum(2, keepdims=True)
        signs = np.array([[1 + OVERSHOOT], [-OVERSHOOT]], np.float32)
        weights = (signs * shares).sum(1)
        gram = np.take(self.triangles[cells], self.square, 1)
        pull = (gram @ weights[:, :, None])[:, :, 0]
        errors = np.maximum((pull * weights).sum(1), 0)
        # Errors under -40 dB are not worth chasing.
        totals = np.add.reduceat(errors, np.cumsum(sizes) - sizes) + self.rests[gaps]
        totals += 1e-4 * self.energies[gaps]
        each = np.repeat(totals, sizes)
        by_error = 1 / each + CELL_LOSS / np.repeat(sizes, sizes) / (errors + 0.003 * each)
        by_share = signs * (pull * by_error[:, None]).astype(np.float32)[:, None]
        by_score = shares * (by_share - (shares * by_share).sum(2, keepdims=True))
        slope = np.concatenate([by_score, by_score @ own.transpose(0, 2, 1)], 2)
        return 10 * np.log10(totals / self.energies[gaps]).mean(), slope.reshape(outputs.shape)

    def inputs(self, gaps: Indices) -> Floats:
        return self.features[self.cells(gaps)]


class Levels:
    """The frames of gaps: features, and then the true correction of each band's level."""

    def __init__(self, numbers: Floats) -> None:
        self.rows = numbers.reshape(-1, 1 + int(numbers[0]))[:, 1:]
        self.count, self.sizes = len(self.rows), (self.rows.shape[1] - BANDS, 96, BANDS)

    def loss(self, frames: Indices, outputs: Floats) -> tuple[float, Floats]:
        """Returns the mean error in decibels, and a slope that leads to the median."""
        excess = outputs - self.rows[frames, -BANDS:]
        return 17.37 * np.abs(excess).mean(), np.sign(excess) / 2

    def inputs(self, frames: Indices) -> Floats:
        return self.rows[frames, :-BANDS]


def train(examples: Blend | Levels, layers: Layers, epochs: int, rate: float) -> None:
    def batch(indices: Indices) -> tuple[Floats, Slope]:
        return examples.inputs(indices), lambda outputs: examples.loss(indices, outputs)[1]

    def report(when: str) -> None:
        outputs = network.forward(layers, examples.inputs(checked))[2]
        print(f"Error on other clips {when}: {examples.loss(checked, outputs)[0]:.2f} dB")

    learned, checked = np.split(np.arange(examples.count), [-int(CHECKED_SHARE * examples.count)])
    size, decay = (32, 0.2) if isinstance(examples, Blend) else (512, 0.1)
    report("before")
    network.train(layers, network.shuffled(learned, size, epochs), batch, rate, decay)
    report("after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=WEIGHTS)
    parser.add_argument(
        "clips", type=Path, help="mono WAV files of 5 to 20 s; examples go here too"
    )
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--rate", type=float, default=4e-3, help="the learning rate")
    parser.add_argument("--resume", action="store_true", help="go on from the present weights")
    parser.add_argument("--reuse", action="store_true", help="keep the examples of the last run")
    args = parser.parse_args()
    name, path = args.network, args.clips / f"{args.network}.examples"
    if not args.reuse:
        write_examples(name, args.clips, path)
    numbers = np.fromfile(path, np.float32)
    examples = Levels(numbers) if name == "levels" else Blend(numbers, OWN_FEATURES[name])
    layers = network.load(WEIGHTS[name]) if args.resume else network.fresh(*examples.sizes)
    train(examples, layers, args.epochs, args.rate)
    network.save(layers, WEIGHTS[name])


if __name__ == "__main__":
    main()
