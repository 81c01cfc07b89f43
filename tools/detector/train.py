#!/usr/bin/env python3
"""Trains the detector's trees on FOLDER/learn, which `recordings.py` fills.

First build its tool: cargo build --release --features training --example detector-features
"""

import argparse
import functools
import itertools
import multiprocessing
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import soundfile
from clips import CLIP_S, Clip, Library
from examples import Examples, Table, gather

PROJECT = Path(__file__).resolve().parents[2]
# The processes that make examples.
SHARES = 2
# Each round adds the clean proposals that the last one's trees doubted to a sample of the rest.
ROUNDS = 2
SAMPLE_SHARE = 0.03
DOUBTED_ODDS = -6.5
# A splice gives one proposal where lost packets give dozens.
SPLICE_WEIGHT = 3
# Real audio has far less damage than the clips. This much is taken off the log-odds for that.
RARITY = 0.5
# The screen may stop this share of the damage that the judge finds.
SCREENED_SHARE = 0.008
# `Clue`s up to `Copy`, and `Dip`, get margins.
MARGIN_CLUES = (0, 1, 2, 6)
COMMON = {"verbose": -1, "seed": 0, "deterministic": True, "force_col_wise": True, "max_bin": 127}
JUDGE = {
    "objective": "binary",
    "num_leaves": 63,
    "learning_rate": 0.12,
    "min_data_in_leaf": 30,
    "lambda_l2": 10,
    "max_delta_step": 3,
    "feature_fraction": 0.35,
}


def clean_clips(path: Path) -> Iterator[Clip]:
    """As short as the damaged ones, or the trees would take a file's first seconds for damaged."""
    audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
    parts = np.array_split(audio, len(audio) // (CLIP_S * rate) + 1)
    # Music is plentiful, and seldom looks damaged.
    for part in parts[:: 2 if path.parent.name == "music" else 1]:
        yield Clip(part, rate, path.parent.name, [])


def examples_of_share(paths: list[Path], tool: Path, share: int) -> Examples:
    library = Library(paths)
    kinds = (
        (library.clip, 5000),
        (library.subtle, 1600),
        (library.lookalike, 1200),
        (library.synthesised, 900),
        (library.artificial, 1750),
    )
    made = (make(seed) for make, count in kinds for seed in range(share, count, SHARES))
    clean = (clip for path in paths[share::SHARES] for clip in clean_clips(path))
    return gather(itertools.chain(made, clean), tool)


def all_examples(folder: Path, tool: Path) -> Examples:
    of_share = functools.partial(examples_of_share, sorted(folder.glob("learn/*/*.wav")), tool)
    with multiprocessing.Pool(SHARES) as pool:
        shares = pool.map(of_share, range(SHARES))
    return Examples(
        shares[0].names,
        np.concatenate([share.features for share in shares]),
        np.concatenate([share.is_damage for share in shares]),
        np.concatenate([share.margins for share in shares]),
    )


def fit(
    settings: dict[str, Any],
    trees: int,
    features: Table,
    targets: Table,
    weights: Table | None = None,
) -> lightgbm.Booster:
    return lightgbm.train(
        COMMON | settings, lightgbm.Dataset(features, targets, weight=weights), trees
    )


def odds(model: lightgbm.Booster, features: Table) -> Table:
    return np.asarray(model.predict(features, raw_score=True), np.float32)


def train_judge(examples: Examples) -> lightgbm.Booster:
    features, is_damage = examples.features, examples.is_damage
    is_sampled = np.random.default_rng(0).random(len(features)) < SAMPLE_SHARE
    is_hard = np.zeros_like(is_damage)
    is_splice = is_damage & (features[:, examples.names.index("glance.length")] == 0)
    for round_number in range(1, ROUNDS + 1):
        chosen = is_damage | is_hard | is_sampled
        weights = np.where(is_damage | is_hard, 1, 1 / SAMPLE_SHARE).astype(np.float32)
        weights[is_splice] = SPLICE_WEIGHT
        trees = 600 if round_number == ROUNDS else 70
        model = fit(
            JUDGE, trees, features[chosen], is_damage[chosen].astype(np.float32), weights[chosen]
        )
        if round_number < ROUNDS:
            is_hard |= ~is_damage & (odds(model, features) > DOUBTED_ODDS)
    return model


def train_screen(examples: Examples, judge: lightgbm.Booster) -> tuple[lightgbm.Booster, float]:
    """Trees over the first features, and the output that a proposal needs to pass."""
    glances = examples.features[:, : sum(name.startswith("glance.") for name in examples.names)]
    # Equal samples, the first clue, are not screened.
    is_found = examples.is_damage & (glances[:, 0] > 0)
    is_found[is_found] = odds(judge, examples.features[is_found]) > RARITY - 2
    chosen = is_found | (~examples.is_damage & (np.arange(len(glances)) % 6 == 0))
    model = fit(
        JUDGE | {"num_leaves": 31, "learning_rate": 0.3, "feature_fraction": 1},
        40,
        glances[chosen],
        is_found[chosen].astype(np.float32),
    )
    return model, float(np.quantile(odds(model, glances[is_found]), SCREENED_SHARE))


def train_margin(examples: Examples, side: int) -> lightgbm.Booster:
    column = dict(zip(examples.names, examples.features.T, strict=True))
    margins = examples.margins[:, side]
    chosen = ~np.isnan(margins) & np.isin(column["glance.clue"], MARGIN_CLUES)
    # The root makes the trees exact where the edges are, and rough where they are rough anyway.
    roots = np.sign(margins[chosen]) * np.sqrt(np.abs(margins[chosen]).clip(max=25))
    settings = {"objective": "l2", "num_leaves": 47, "learning_rate": 0.12, "feature_fraction": 0.5}
    return fit(settings, 130, examples.features[chosen], roots)


def nodes(tree: dict[str, Any], offset: float) -> list[bytes]:
    if "leaf_value" in tree:
        return [struct.pack("<fHH", tree["leaf_value"] + offset, 0, 0)]
    lower, upper = (nodes(tree[branch], offset) for branch in ("left_child", "right_child"))
    split = struct.pack("<fHH", tree["threshold"], tree["split_feature"], len(lower) + 1)
    return [split, *lower, *upper]


def save(model: lightgbm.Booster, path: Path, offset: float = 0) -> None:
    trees = [tree["tree_structure"] for tree in model.dump_model()["tree_info"]]
    offsets = itertools.chain([offset], itertools.repeat(0.0))
    path.write_bytes(b"".join(itertools.chain(*map(nodes, trees, offsets))))


def train(examples: Examples, weights: Path) -> lightgbm.Booster:
    judge = train_judge(examples)
    save(judge, weights / "judge.forest", -RARITY)
    screen, needed = train_screen(examples, judge)
    save(screen, weights / "screen.forest", -needed)
    for side, name in enumerate(("start", "end")):
        save(train_margin(examples, side), weights / f"{name}.forest")
    (weights / "features.txt").write_text("\n".join(examples.names) + "\n")
    return judge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    tool = PROJECT / "target/release/examples/detector-features"
    examples = all_examples(parser.parse_args().folder, tool)
    train(examples, PROJECT / "src/detect/weights")


if __name__ == "__main__":
    main()
