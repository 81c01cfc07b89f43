#!/usr/bin/env python3
"""Cuts holes into recordings that nothing was trained on, and counts what they are filled with.

FOLDER is what `recordings.py` made. First run `cargo build --release`.
"""

import argparse
import csv
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import signal
from sound import Audio, faded, gain, in_a_room, noise, resampled, single

BINARY = Path(__file__).parents[2] / "target/release/lacuna"
RATE = 22_050
LONGEST_S = 150
LENGTHS_S = 0.3, 1, 3, 9
# Each hole has so much of the recording to itself.
SHARE_S = 18
FILLS = "passage", "passage with words", "texture", "room tone"
# Recordings are brought to this RMS. A passage has words if its voice has the energy of a syllable.
LEVEL = 0.05
SYLLABLE_S = 0.15


def spread(folder: Path, count: int) -> list[Path]:
    """Recordings of nearly a minute or more, taken in turn from each package."""
    paths = [path for path in sorted(folder.glob("*.wav")) if soundfile.info(path).duration > 55]
    return sorted(paths, key=lambda path: int(path.stem.rpartition("-")[2]))[:count]


def read(path: Path) -> Audio:
    rate = soundfile.info(path).samplerate
    audio = soundfile.read(path, LONGEST_S * rate, dtype="float32", always_2d=True)[0]
    audio = resampled(audio[:, :1], rate, RATE)
    return single(LEVEL * audio / audio.std())


def in_phrases(voice: Audio, random: Generator) -> Audio:
    """Talk for 1 to 4 s, with 2 to 8 s between."""
    phrases, start = np.zeros_like(voice), 0
    while (end := start + int(RATE * random.uniform(1, 4))) < len(voice):
        phrases[start:end] = faded(voice[start:end], RATE // 20)
        start = end + int(RATE * random.uniform(2, 8))
    return phrases


def programmes(song: Audio, voice: Audio, random: Generator) -> Iterator[tuple[str, Audio, Audio]]:
    """Each with its name: the voice, and what is behind it."""
    yield "music", 0 * song, song
    yield "speech", voice, noise(voice, LEVEL * gain(-45), random)
    yield "speech in a room", in_a_room(voice, RATE, 1, random), 0 * voice
    yield "speech 6 dB over noise", voice, noise(voice, LEVEL * gain(-6), random)
    for db in 12, 6, 0:
        yield f"speech {db} dB over music", voice, gain(-db) * np.resize(song, voice.shape)
    phrases = in_phrases(np.resize(voice, song.shape), random)
    yield "phrases 9 dB over music", phrases, gain(-9) * song


def filling(source: str, voice: Audio, length: int) -> str:
    """Which of `FILLS` a report's source is."""
    if "passage" not in source:
        return next(fill for fill in FILLS if fill in source)
    minutes, seconds = source.split()[-1].split(":")
    copied = voice[round((60 * int(minutes) + float(seconds)) * RATE) :][:length]
    return FILLS[int(np.sum(copied**2) > SYLLABLE_S * RATE * LEVEL**2)]


def cut(audio: Audio, random: Generator) -> list[slice]:
    holes = []
    for index in range(len(audio) // (SHARE_S * RATE)):
        length = round(LENGTHS_S[random.integers(len(LENGTHS_S))] * RATE)
        start = (index * SHARE_S + 4) * RATE + int(random.integers(RATE * 4))
        holes.append(slice(start, start + length))
    return holes


def repair(audio: Audio, holes: list[slice], binary: Path) -> tuple[Audio, list[str]]:
    """The repair of marked holes, and the source of each."""
    damaged = audio.copy()
    for hole in holes:
        damaged[hole] = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        soundfile.write(folder / "in.wav", damaged, RATE, "FLOAT")
        lines = "".join(f"{hole.start},{hole.stop}\n" for hole in holes)
        (folder / "marks.csv").write_text("start_sample,end_sample\n" + lines)
        words = [
            "repair",
            "in.wav",
            "-o",
            "out.wav",
            "--marks",
            "marks.csv",
            "--report",
            "report.csv",
        ]
        subprocess.run([binary.resolve(), *words], cwd=folder, check=True, capture_output=True)
        rows = csv.DictReader((folder / "report.csv").read_text("utf-8-sig").splitlines())
        repaired = soundfile.read(folder / "out.wav", dtype="float32", always_2d=True)[0]
        return repaired, [row["source"] for row in rows]


def level_error_db(clean: Audio, fill: Audio) -> float:
    """The mean difference by semitone in frames of 93 ms, down to 40 dB below the peak."""
    edges = np.unique(np.round(110 * 2 ** (np.arange(76) / 12) * 2048 / RATE).astype(int))
    powers = [
        np.add.reduceat(signal.spectrogram(audio[:, 0], RATE, "hann", 2048, 1536)[2], edges)[:-1]
        for audio in (clean, fill)
    ]
    floor = 1e-4 * powers[0].max()
    return float(np.abs(10 * np.log10((powers[1] + floor) / (powers[0] + floor))).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--recordings", type=int, default=16)
    args, random = parser.parse_args(), np.random.default_rng(0)
    counts: dict[str, Counter[str]] = {}
    errors: dict[float, list[tuple[float, float]]] = {length: [] for length in LENGTHS_S}
    paths = (
        spread(args.folder / "measure" / kind, args.recordings) for kind in ("music", "speech")
    )
    for song, speech in zip(*paths, strict=False):
        for name, voice, rest in programmes(read(song), read(speech), random):
            holes = cut(voice, random)
            repaired, sources = repair(voice + rest, holes, args.binary)
            for hole, source in zip(holes, sources, strict=True):
                clean, fill = rest[hole], repaired[hole]
                counts.setdefault(name, Counter())[filling(source, voice, len(fill))] += 1
                if name == "music":
                    pair = level_error_db(clean, fill), level_error_db(clean, 0 * fill)
                    errors[round(len(clean) / RATE, 1)].append(pair)
    for name, count in counts.items():
        print(f"{name}:", ", ".join(f"{count[fill]} {fill}" for fill in FILLS))
    for length, pairs in errors.items():
        filled, left = np.mean(pairs, 0)
        print(f"{len(pairs)} holes of {length} s in music: {filled:.1f} dB off, {left:.1f} if left")


if __name__ == "__main__":
    main()
