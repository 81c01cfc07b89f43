#!/usr/bin/env python3
"""Trains the trees that tell speech, music and texture apart around a hole.

FOLDER is what `recordings.py` made. First run
`cargo build --release --features training --example content-traits`.
"""

import argparse
import subprocess
from collections.abc import Iterable
from pathlib import Path

import lightgbm
import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal
from sound import Audio, gain, in_a_room, log_uniform, noise, resampled, single
from train import PROJECT, save

RATE = 11_025
LENGTH = 9 * RATE
CLIPS = 4500
VIEWS = 3
KINDS = "speech", "music", "speech", "music", "texture"


def unit(audio: Audio) -> Audio:
    return single(audio / (audio.std() + 1e-9))


def envelope(depth_db: float, knots: int, random: Generator) -> Audio:
    levels = 10 ** (random.normal(0, depth_db, knots) / 20)
    return single(np.interp(np.linspace(0, knots - 1, LENGTH), np.arange(knots), levels))[:, None]


def filtered(audio: Audio, random: Generator) -> Audio:
    """Through a microphone or a line: a tilt, and often no bass."""
    audio = signal.lfilter([1], [1, -random.uniform(-0.4, 0.8)], audio, 0)
    sections = signal.butter(2, log_uniform(random, 10, 350), "high", fs=RATE, output="sos")
    return single(signal.sosfilt(sections, audio, 0))


def solo(random: Generator) -> Audio:
    """One to three voices of a plain synthesiser, with rests and vibrato."""
    audio, beat = np.zeros(LENGTH), RATE * log_uniform(random, 0.12, 3)
    phases, numbers = (
        np.arange(512) / 512,
        np.arange(1, random.integers(2, 11))[:, None],
    )
    partials = random.uniform(0.2, 1, numbers.shape) / numbers ** random.uniform(0.5, 2)
    wave = (partials * np.sin(2 * np.pi * numbers * phases)).sum(0)
    vibrato = random.choice([0, 0.004, 0.02]) * np.sin(np.arange(LENGTH) * 35 / RATE)
    decay, rests = log_uniform(random, 0.1, 20), random.choice([0, 0.2])
    for _ in range(random.integers(1, 4)):
        start, key = 0, random.integers(-20, 8)
        while start < LENGTH:
            end = min(LENGTH, start + int(beat * random.choice([1, 1, 2, 3])))
            key, age = (
                np.clip(key + random.integers(-4, 5), -28, 12),
                np.arange(end - start) / RATE,
            )
            turns = np.cumsum(1 + vibrato[start:end]) * 440 * 2 ** (key / 12) / RATE
            shape = np.minimum(1, 80 * np.minimum(age, age[::-1])) * np.exp(-age / decay)
            audio[start:end] += (
                (random.random() >= rests) * shape * wave[(turns % 1 * 512).astype(int)]
            )
            start = end
    return single(audio)[:, None]


def synthetic_texture(random: Generator) -> Audio:
    """Wind, a fan or traffic; or drops and claps."""
    audio = noise(np.zeros((LENGTH, 1), np.float32), 1, random)
    if random.random() < 0.5:
        hits = (random.random((LENGTH, 1)) < log_uniform(random, 10, 600) / RATE) * audio
        clap = audio[:400] * np.exp(-np.arange(400) / random.uniform(5, 80))[:, None]
        audio = unit(single(signal.oaconvolve(hits, clap))[:LENGTH]) + audio * gain(
            random.uniform(-35, 0)
        )
    for _ in range(random.integers(3)):
        peak = signal.iirpeak(log_uniform(random, 60, 3000), random.uniform(0.7, 5), RATE)
        audio = audio + single(signal.lfilter(*peak, audio, 0)) * random.uniform(0, 5)
    if random.random() < 0.2:
        hum = np.sin(np.arange(LENGTH) * 2 * np.pi * random.choice([50, 60, 100]) / RATE) ** 3
        audio = unit(audio) + single(hum)[:, None] * gain(random.uniform(-15, 6))
    return audio * envelope(random.uniform(0, 3), int(random.integers(2, 14)), random)


class Library:
    def __init__(self, folder: Path) -> None:
        self.paths = {
            kind: [
                path
                for path in sorted(folder.glob(f"{kind}/*.wav"))
                if soundfile.info(path).duration > 15
            ]
            for kind in ("speech", "music", "tracker", "synthesis")
        }

    def excerpt(self, kind: str, random: Generator) -> Audio:
        """Played up to a fifth faster or slower, which makes other voices and keys."""
        path = self.paths[kind][random.integers(len(self.paths[kind]))]
        info = soundfile.info(path)
        down = round(12 * info.samplerate / RATE * random.uniform(0.8, 1.2))
        frames = LENGTH * down // 12 + 64
        start = int(random.integers(info.frames - frames))
        audio = soundfile.read(path, frames, start, dtype="float32", always_2d=True)[0]
        return unit(resampled(audio[:, :1], down, 12)[:LENGTH])

    def speech(self, random: Generator) -> Audio:
        audio = self.excerpt("synthesis" if random.random() < 0.08 else "speech", random)
        if random.random() < 0.15:
            audio += self.excerpt("speech", random) * gain(random.uniform(-15, 0))
        if random.random() < 0.3:
            pause = random.integers(LENGTH)
            audio[pause : pause + random.integers(RATE // 2, 2 * RATE)] = 0
        if random.random() < 0.5:
            audio = unit(in_a_room(audio, RATE, 1, random))
        if random.random() < 0.15:
            audio += self.excerpt("music", random) * gain(random.uniform(-24, -6))
        return audio + unit(synthetic_texture(random)) * gain(-log_uniform(random, 4, 60))

    def music(self, random: Generator) -> Audio:
        if random.random() < 0.2:
            audio = unit(solo(random))
            audio = in_a_room(audio, RATE, 1, random) if random.random() < 0.6 else audio
        else:
            audio = self.excerpt("tracker" if random.random() < 0.15 else "music", random)
            # These songs have no singer, so a voice stands in for one.
            if random.random() < 0.25:
                voice = unit(in_a_room(self.excerpt("speech", random), RATE, 1, random))
                audio += voice * gain(random.uniform(-12, -1))
        return audio + noise(audio, gain(random.uniform(-70, -25)), random)

    def texture(self, random: Generator) -> Audio:
        audio = unit(synthetic_texture(random))
        if random.random() < 0.2:
            voices = [self.excerpt("speech", random) for _ in range(3)]
            crowd = np.sum(
                [
                    np.roll(voice, shift)
                    for voice in voices
                    for shift in random.integers(LENGTH, size=6)
                ],
                0,
            )
            audio = unit(crowd) + audio * gain(random.uniform(-20, 0))
        return in_a_room(audio, RATE, 1, random) if random.random() < 0.5 else audio

    def clip(self, number: int) -> Audio:
        random = np.random.default_rng(number)
        audio = getattr(self, KINDS[number % len(KINDS)])(random)
        return 0.05 * unit(filtered(audio, random) if random.random() < 0.6 else audio)


def traits(clips: Iterable[Audio], tool: Path) -> NDArray[np.float32]:
    """A row for each view of each clip."""
    rows = []
    with subprocess.Popen([tool], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for clip in clips:
            process.stdin.write(
                np.array([RATE, len(clip)], np.float32).tobytes() + single(clip).tobytes()
            )
            process.stdin.flush()
            for _ in range(VIEWS):
                count = int(np.frombuffer(process.stdout.read(4), np.float32)[0])
                rows.append(np.frombuffer(process.stdout.read(4 * count), np.float32))
    return np.array(rows)


def train(rows: NDArray[np.float32], weights: Path) -> list[lightgbm.Booster]:
    kinds = np.repeat(np.resize(KINDS, len(rows) // VIEWS), VIEWS)
    settings = {
        "objective": "binary",
        "num_leaves": 12,
        "learning_rate": 0.08,
        "lambda_l2": 10,
    }
    settings |= {
        "feature_fraction": 0.3,
        "max_bin": 63,
        "num_threads": 1,
        "verbose": -1,
    }
    models = []
    for kind, trees in ("speech", 200), ("texture", 80):
        models.append(lightgbm.train(settings, lightgbm.Dataset(rows, kinds == kind), trees))
        save(models[-1], weights / f"{kind}.forest")
    return models


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    clips = map(Library(parser.parse_args().folder / "learn").clip, range(CLIPS))
    rows = traits(clips, PROJECT / "target/release/examples/content-traits")
    train(rows, PROJECT / "src/stream/hole")


if __name__ == "__main__":
    main()
