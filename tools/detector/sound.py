"""What happens to audio on its way: rates, rooms, cables, codecs and word lengths."""

import io
import math

import numpy as np
import soundfile
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy import signal

# Frames by channels.
Audio = NDArray[np.float32]


def single(audio: ArrayLike) -> Audio:
    return np.asarray(audio, np.float32)


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def gain(db: float) -> float:
    return math.pow(10, db / 20)


def runs(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def ramps(length: int, up: float, down: float) -> Audio:
    """A gain that rises over `up` samples and falls over the last `down`."""
    index = np.arange(1, length + 1)
    return single(np.minimum(1, np.minimum(index / max(up, 1), index[::-1] / max(down, 1))))[
        :, None
    ]


def faded(audio: Audio, length: float) -> Audio:
    return audio * ramps(len(audio), length, length)


def resampled(audio: Audio, rate: int, new_rate: int) -> Audio:
    return single(signal.resample_poly(audio, new_rate, rate)) if rate != new_rate else audio


def noise(like: Audio, level: float, random: Generator) -> Audio:
    """White to dull, at an RMS of `level`."""
    white = random.standard_normal(like.shape, np.float32)
    coloured = signal.lfilter([1], [1, -random.choice([0, 0, 0.5, 0.9, 0.98])], white, 0)
    return single(coloured * level / coloured.std())


def quantised(audio: Audio, random: Generator, bits: int = 16, dither: float = 0) -> Audio:
    steps = 2 ** (bits - 1)
    added = dither * random.triangular(-1, 0, 1, audio.shape) if dither else 0
    return single(np.round(audio * steps + added) / steps)


def in_a_room(audio: Audio, rate: int, microphones: int, random: Generator) -> Audio:
    length = round(rate * random.uniform(0.1, 0.6))
    rooms = random.standard_normal((length, microphones))
    rooms *= np.exp(-6 * np.arange(length) / length)[:, None]
    rooms = signal.lfilter([1], [1, -random.uniform(0, 0.8)], rooms, 0)
    rooms *= gain(random.uniform(-25, 0)) / np.linalg.norm(rooms, axis=0)
    rooms[random.integers(0, rate // 1000, microphones), np.arange(microphones)] += 1
    return single(signal.fftconvolve(audio[:, :1], single(rooms), axes=0)[: len(audio)])


def through_cable(audio: Audio, rate: int, random: Generator) -> Audio:
    sections = signal.butter(
        random.integers(1, 3), log_uniform(random, 10, 100), "high", fs=rate, output="sos"
    )
    hiss = noise(audio, float(audio.std()) * gain(random.uniform(-65, -36)), random)
    return single(signal.sosfilt(sections, audio, 0)) + hiss


def through_converter(audio: Audio, rate: int, random: Generator) -> Audio:
    up, down = ((160, 147), (3, 2), (2, 1))[random.integers(3)]
    back = resampled(resampled(audio, down, up), up, down)[: len(audio)]
    return quantised(back, random, dither=int(random.integers(2)))


def through_codec(audio: Audio, rate: int, random: Generator) -> Audio:
    codec, container = (("MPEG_LAYER_III", "MP3"), ("OPUS", "OGG"), ("VORBIS", "OGG"))[
        random.integers(3) if audio.shape[1] <= 2 else 2
    ]
    inner = 48_000 if codec == "OPUS" or rate > 48_000 else rate
    source, coded = resampled(audio, rate, inner), io.BytesIO()
    with soundfile.SoundFile(
        coded,
        "w",
        inner,
        audio.shape[1],
        codec,
        format=container,
        compression_level=random.uniform(0.2, 0.85) if random.random() < 0.5 else None,
    ) as file:
        # Vorbis overflows its stack on long writes.
        for part in np.array_split(source, len(source) // 4096 + 1):
            file.write(part)
    coded.seek(0)
    back = soundfile.read(coded, dtype="float32", always_2d=True)[0]
    return resampled(back, inner, rate)[: len(audio)]
