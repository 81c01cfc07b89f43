#!/usr/bin/env python3
"""Trains the network of one of Auto's two blends.

From the project's root, with numpy, scipy and soundfile: tools/train_repair.py NETWORK CLIPS
tools/gather_clips.py makes the clips.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

import cases
import network
from cases import Case, Random, log_uniform
from network import Floats, Indices, Layers, Slope

HIDDEN = {"brief": 96, "thorough": 128}
# How many varied copies of a clip are made, by the start of its name, and the gaps in each.
COPIES = {
    "brief": {"speech": 2, "solo": 1, "music": 2},
    "thorough": {"speech": 2, "solo": 4, "music": 2},
}
GAPS_IN_COPY = {"brief": 26, "thorough": 13}
# Features of each candidate: dissent, level and overall dissent; with a trial, three more.
OWN_FEATURES = {"brief": 3, "thorough": 6}
# As in src/inpaint/auto/blend.rs.
OVERSHOOT = 0.5
# A blend's loss is the log of each gap's error, plus this much of the mean log error of its cells.
CELL_LOSS = 0.3


def draw(name: str, clip: Path, random: Random) -> list[Case]:
    """Isolated gaps, and for a brief blend mostly those of dense loss or a short look-ahead."""
    drawn = []
    for _ in range(COPIES[name].get(clip.name.split("-")[0], COPIES[name]["music"])):
        is_call = cases.is_speech(clip) and random.random() < 0.4
        audio, rate = cases.varied(clip, random, 16_000 if is_call else None)
        for _ in range(GAPS_IN_COPY[name]):
            length = log_uniform(random, *((5, 60) if random.random() < 0.8 else (2, 220)))
            after = 350 - length
            if name == "brief" and random.random() < 0.8:
                after = 0 if random.random() < 0.3 else log_uniform(random, 1, 60)
            crowding = 0.4 if name == "brief" else 0.1
            drawn.append(cases.place(audio, rate, random, (4000, length, after), crowding))
    # A blend matters where there is sound.
    return [case for case in drawn if cases.loudness(case) > 0.08]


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
        self.outputs = 2 * (self.candidates + own_features)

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


def train(examples: Blend, layers: Layers, epochs: int, rate: float) -> None:
    def batch(indices: Indices) -> tuple[Floats, Slope]:
        return examples.inputs(indices), lambda outputs: examples.loss(indices, outputs)[1]

    def report(when: str) -> None:
        outputs = network.forward(layers, examples.inputs(checked))[2]
        print(f"Error on other clips {when}: {examples.loss(checked, outputs)[0]:.2f} dB")

    first_checked = int((1 - cases.CHECKED_SHARE) * examples.count)
    learned, checked = np.split(np.arange(examples.count), [first_checked])
    report("before")
    network.train(layers, network.shuffled(learned, 32, epochs), batch, rate, 0.1)
    report("after")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=HIDDEN)
    parser.add_argument(
        "clips", type=Path, help="mono WAV files of 5 to 20 s; examples go here too"
    )
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--rate", type=float, default=3e-3, help="the learning rate")
    parser.add_argument("--resume", action="store_true", help="go on from the present weights")
    parser.add_argument("--reuse", action="store_true", help="keep the examples of the last run")
    args = parser.parse_args()
    name, path = args.network, args.clips / f"{args.network}.examples"
    if not args.reuse:
        with path.open("wb") as file:
            for _, rows in cases.described(name, args.clips, partial(draw, name)):
                rows.tofile(file)
    examples = Blend(np.fromfile(path, np.float32), OWN_FEATURES[name])
    weights = Path(f"src/inpaint/auto/{name}.weights")
    sizes = examples.features.shape[1], HIDDEN[name], examples.outputs
    layers = network.load(weights) if args.resume else network.fresh(*sizes)
    train(examples, layers, args.epochs, args.rate)
    network.save(layers, weights)


if __name__ == "__main__":
    main()
