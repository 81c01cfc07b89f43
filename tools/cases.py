"""Cuts gaps into varied copies of clips, and has the library describe them."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import signal

from network import Floats

Random = np.random.Generator
# The variable REPAIR_EXAMPLES can name a copy that is built already.
WRITER = "cargo run --release --no-default-features --features training --example repair-examples"
# Cases are written in the order of their clips, and the last of them are kept for a check.
CHECKED_SHARE = 0.05
# The library is given so many clips at a time.
CLIPS_AT_ONCE = 64


class Case(NamedTuple):
    audio: Floats
    rate: int
    # The excerpt that the library sees, and then each gap in it. The last gap is the example.
    edges: list[int]


def log_uniform(random: Random, least: float, most: float) -> float:
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def is_speech(clip: Path) -> bool:
    return clip.name.startswith("speech")


def rumble(length: int, rate: int, random: Random) -> Floats:
    """The low noise of a building, and perhaps mains hum, for a clip of unit power."""
    steep = signal.butter(random.integers(1, 4), log_uniform(random, 12, 90), fs=rate, output="sos")
    noise = signal.sosfilt(steep, random.standard_normal(length))
    noise /= noise.std()
    if random.random() < 0.4:
        turns = np.arange(length) / rate * random.choice([50, 60])
        for harmonic in 1, 2, 3:
            noise += log_uniform(random, 0.05, 2) / harmonic * np.sin(2 * np.pi * harmonic * turns)
    return np.asarray(noise * log_uniform(random, 0.002, 0.1), np.float32)


def varied(clip: Path, random: Random, new_rate: int | None = None) -> tuple[Floats, int]:
    """The clip at another speed, and perhaps through a filter, in a room or over noise."""
    audio, rate = soundfile.read(clip)
    new_rate = new_rate or rate
    speed = round(40 * log_uniform(random, 0.8, 1.22) * rate / new_rate)
    audio = signal.resample_poly(audio, 40, speed)
    if random.random() < 0.35:
        decay = new_rate * log_uniform(random, 0.01, 0.12)
        taps = random.standard_normal(int(5 * decay)) * np.exp(-np.arange(int(5 * decay)) / decay)
        taps *= log_uniform(random, 0.05, 0.8) / np.linalg.norm(taps)
        taps[0] = 1
        audio = signal.fftconvolve(audio, taps)[: len(audio)]
    if random.random() < 0.6:
        audio += rumble(len(audio), new_rate, random) * audio.std()
    noise_levels = (0.002, 0.08) if is_speech(clip) else (0.0005, 0.02)
    if random.random() < (0.7 if is_speech(clip) else 0.5):
        pole = random.choice([0, 0.7, 0.95, 0.99])
        noise = signal.lfilter([1], [1, -pole], random.standard_normal(len(audio)))
        audio += noise * audio.std() / noise.std() * log_uniform(random, *noise_levels)
    hz = np.fft.rfftfreq(size := 1 << len(audio).bit_length(), 1 / new_rate)
    gains_db = np.interp(np.log2(hz + 40), np.arange(5, 16, 1.5), random.normal(0, 4, 8))
    if random.random() < 0.15:
        gains_db -= np.clip((hz - log_uniform(random, 3300, 7000)) / 8, 0, 55)
    audio = np.fft.irfft(np.fft.rfft(audio, size) * 10 ** (gains_db / 20))[: len(audio)]
    return (0.05 * audio / audio.std()).astype(np.float32), new_rate


def place(
    audio: Floats,
    rate: int,
    random: Random,
    lengths_ms: tuple[float, float, float],
    crowding: float,
    longest_spacing_ms: float = 200,
) -> Case:
    """A gap and its context, with `lengths_ms` in order of time. `crowding` is the chance of each
    further gap before it."""
    past, length, after = (int(rate * ms / 1000) for ms in lengths_ms)
    start = int(random.integers(rate // 2, len(audio) - rate * 3 // 5))
    gaps = [start, start + length]
    while random.random() < crowding:
        end = gaps[0] - int(rate * log_uniform(random, 10, longest_spacing_ms) / 1000)
        if end > rate // 8:
            gaps = [end - int(rate * log_uniform(random, 0.005, 0.08)), end, *gaps]
    return Case(audio, rate, [max(0, min(start - past, gaps[0])), start + length + after, *gaps])


def loudness(case: Case) -> float:
    """The level of the last gap against that of the clip."""
    return float(case.audio[case.edges[-2] : case.edges[-1]].std() / case.audio[::64].std())


def described(
    subject: str, clips: Path, draw: Callable[[Path, Random], list[Case]]
) -> Iterator[tuple[list[Case], Floats]]:
    """Batches of the cases that `draw` makes of each clip, with the rows that the library writes."""
    random, paths = np.random.default_rng(0), sorted(clips.glob("*.wav"))
    for batch in np.array_split(random.permutation(len(paths)), len(paths) // CLIPS_AT_ONCE + 1):
        cases = [case for index in batch for case in draw(paths[index], random)]
        with tempfile.TemporaryDirectory() as folder:
            listing = Path(folder, "cases.txt")
            with listing.open("w") as lines:
                for case in cases:
                    if not (samples := Path(folder, f"{id(case.audio)}.f32")).exists():
                        case.audio.tofile(samples)
                    print(samples.name, case.rate, *case.edges, file=lines)
            writer = os.environ.get("REPAIR_EXAMPLES", WRITER).split()
            rows = subprocess.check_output([*writer, subject, listing])
        yield cases, np.frombuffer(rows, np.float32)
