"""Audio that looks damaged and is not: gates, edits, sequenced drums, chip music and tones."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import ndimage, signal
from sound import Audio, faded, gain, log_uniform, quantised, ramps, runs, single


def step(rate: int, random: Generator) -> int:
    """A sixteenth or an eighth note."""
    return round(rate * 15 / random.uniform(80, 175)) * int(random.choice([1, 1, 2]))


def gated(audio: Audio, rate: int, random: Generator) -> Audio:
    power = ndimage.uniform_filter1d(
        (audio**2).mean(1), round(rate * log_uniform(random, 0.002, 0.02))
    )
    hold = round(rate * log_uniform(random, 0.02, 0.25))
    threshold = (gain(random.uniform(-34, -12)) * audio.std()) ** 2
    is_open = ndimage.maximum_filter1d(power > threshold, hold, origin=(hold - 1) // 2)
    attack, release = log_uniform(random, 2e-4, 5e-3), log_uniform(random, 2e-3, 0.08)
    floor = random.choice([0, 0, 0, gain(random.uniform(-50, -15))])
    gains = np.zeros_like(audio[:, :1])
    for start, end in runs(is_open):
        gains[start:end] = ramps(end - start, attack * rate, release * rate)
    return single(audio * np.maximum(gains, floor))


def edited(audio: Audio, rate: int, random: Generator) -> Audio:
    """Cut in its pauses, with fades and silence."""
    size, fade = rate // 25, rate * log_uniform(random, 0.002, 0.03)
    levels = audio[: len(audio) // size * size].reshape(len(audio) // size, -1).std(1)
    pauses = runs(levels < gain(random.uniform(-28, -15)) * audio.std())
    parts = []
    for part in np.split(audio, [(a + b) * size // 2 for a, b in pauses if b - a > 1]):
        silence = np.zeros((round(rate * log_uniform(random, 0.015, 1.2)), audio.shape[1]))
        parts += [faded(part, fade), single(silence)]
    return np.concatenate(parts)


def chopped(audio: Audio, rate: int, random: Generator) -> Audio:
    """Slices in time, each with a rest after it."""
    length, fade = step(rate, random), rate * log_uniform(random, 0.001, 0.01)
    sound, is_shuffled = round(length * random.uniform(0.35, 0.7)), random.random() < 0.5
    out = np.zeros_like(audio)
    for start in range(0, len(audio) - length, length):
        first = int(random.integers(len(audio) - length)) if is_shuffled else start
        out[start : start + sound] = audio[first : first + sound] * ramps(
            sound, 0 if is_shuffled else fade, fade
        )
    return out


def regions(audio: Audio, rate: int, random: Generator) -> Audio:
    """A region that just stops, or parts that come and go in one channel."""
    out = audio.copy()
    if audio.shape[1] == 1 or random.random() < 0.7:
        end = int(random.integers(rate // 2, 2 * rate))
        out[end:] = 0
        return out[: end + rate]
    bar = 8 * step(rate, random)
    gains = np.vstack([ramps(bar, rate / 500, rate / 30), np.zeros((bar, 1))])
    out[:, 0] = audio[::-1, 0] * np.resize(gains, len(audio))
    return out


def mixed(audio: Audio, rate: int, random: Generator) -> Audio:
    """Louder parts that are cut in and out while the rest of the mix plays on."""
    edges = np.cumsum([round(rate * log_uniform(random, 0.5, 2)) for _ in range(20)])
    is_playing = np.searchsorted(edges, np.arange(len(audio))) % 2
    rest = np.roll(audio, len(audio) // 2, 0) * gain(random.uniform(-18, -6))
    return single(audio * is_playing[:, None] + rest)


def fading(audio: Audio, rate: int, random: Generator) -> Audio:
    bits = int(random.choice([8, 12, 16, 16]))
    fall = np.exp(-np.linspace(0, bits * random.uniform(0.3, 0.75), len(audio)))[:, None]
    return quantised(single(audio * fall), random, bits, int(random.integers(2)))


def clipped(audio: Audio, rate: int, random: Generator) -> Audio:
    ceiling = random.choice([1, random.uniform(0.3, 1)])
    return single(np.clip(audio / audio.std() * log_uniform(random, 0.3, 3), -1, 1) * ceiling)


TREATMENTS: tuple[Callable[[Audio, int, Generator], Audio], ...] = (
    (gated,) * 4 + (edited,) * 5 + (regions,) * 4 + (chopped, mixed, fading, clipped)
)


def sequenced(kit: list[Audio], rate: int, frames: int, random: Generator) -> Audio:
    """A drum machine, which may cut its samples short and play rolls."""
    length, out = step(rate, random), np.zeros((frames + 2 * rate, 1), np.float32)
    has_accents, swing = random.random() < 0.4, random.choice([0, 0, random.uniform(0, 0.3)])
    for sample in kit:
        sample = sample[: round(rate * log_uniform(random, 0.03, 1)), :1]
        sample = sample * ramps(len(sample), 0, rate * log_uniform(random, 2e-4, 0.05))
        pace = length // int(random.choice([1, 1, 1, 1, 2, 3]))
        pattern = random.random(16) < random.uniform(0.15, 0.9)
        for beat in np.flatnonzero(np.resize(pattern, frames // pace)):
            start = round(pace * (beat + swing * (beat % 2)))
            accent = random.choice([0.4, 0.7, 1]) if has_accents else 1
            out[start : start + len(sample)] += accent * sample
    return out[:frames]


def wave(phase: Audio, shape: int) -> Audio:
    turn = phase % 1
    shapes = (
        lambda: np.sign(0.5 - turn),
        lambda: turn < 0.25,
        lambda: np.round(30 * np.abs(turn - 0.5)) / 8 - 1,
        lambda: 2 * turn - 1,
        lambda: np.maximum(0, np.sin(2 * np.pi * turn)),
        lambda: np.sin(2 * np.pi * turn),
    )
    return single(shapes[shape]())


def chip_music(rate: int, frames: int, random: Generator) -> Audio:
    length, out = step(rate, random), np.zeros(frames + 4 * rate, np.float32)
    for _ in range(random.integers(1, 4)):
        shape, is_whole, at = int(random.integers(6)), random.random() < 0.5, 0
        held, decay = random.choice([1, random.uniform(0.4, 0.95)]), random.choice([0, 0, 5, 20])
        while at < frames:
            duration, period = (
                length * int(random.choice([1, 1, 2, 4])),
                rate / log_uniform(random, 55, 1200),
            )
            index = np.arange(round(duration * held))
            period = round(period) if is_whole else period
            note = wave(single(index % period / period), shape) * np.exp(-decay * index / rate)
            # A sine that starts or stops at once is a click.
            edge = rate / 300 if shape == 5 else 0
            out[at : at + len(note)] += (random.random() < 0.85) * faded(
                single(note[:, None]), edge
            )[:, 0]
            at += duration
    pole = random.choice([0, random.uniform(0.3, 0.9)])
    return single(0.25 * signal.lfilter([1 - pole], [1, -pole], out[:frames]))[:, None]


def struck(rate: int, frames: int, random: Generator) -> Audio:
    """Bars, bells or strings, hit by a hard mallet while earlier notes ring on."""
    out, time = np.zeros(frames + 2 * rate), np.arange(2 * rate) / rate
    ratios = np.cumprod([1, *random.uniform(1.3, 2.8, 3)])
    lowest, decay, hardness = (
        log_uniform(random, *span) for span in ((150, 2000), (1, 12), (0.05, 3))
    )
    knock, at = log_uniform(random, 1e-4, 3e-3), 0
    while (at := at + round(rate * log_uniform(random, 0.12, 1.2))) < frames:
        pitches = lowest * 2 ** random.uniform(0, 1.5) * ratios
        decays = decay * ratios
        amplitudes = random.uniform(0.1, 1, len(ratios)) * (pitches < 0.45 * rate)
        # The blow itself rings too, very briefly.
        pitches, decays = (
            np.r_[pitches, random.uniform(1000, 12_000, 3)],
            np.r_[decays, [1 / knock] * 3],
        )
        amplitudes = np.r_[amplitudes, hardness * random.uniform(-1, 1, 3)]
        modes = np.sin(2 * np.pi * pitches[:, None] * time) * np.exp(-decays[:, None] * time)
        out[at : at + len(time)] += (
            amplitudes @ modes * np.linspace(random.uniform(0.3, 1), 0, len(time))
        )
    return single(out[:frames, None])


def plucked(rate: int, frames: int, random: Generator) -> Audio:
    """A synthesiser whose notes and drums start with no attack time, over those that ring on."""
    out, time = np.zeros(frames + 2 * rate), np.arange(2 * rate) / rate
    pause, decay = log_uniform(random, 0.1, 0.7), log_uniform(random, 1, 15)
    harmonics, has_drums = np.arange(1, random.integers(2, 9)), random.random() < 0.3
    amplitudes, envelope = harmonics ** -random.uniform(0.5, 2), np.exp(-decay * time) * (2 - time)
    for at in range(0, frames, round(pause * rate)):
        pitches = log_uniform(random, 60, 1000) * harmonics
        partials = np.sin(single(2 * np.pi * pitches[:, None] * time))
        out[at : at + len(time)] += (amplitudes * (pitches < 0.45 * rate)) @ partials * envelope
        if has_drums and at + pause * rate / 2 < frames:
            drum = np.sin(2 * np.pi * random.uniform(45, 220) * time)
            drum += random.random() * random.uniform(-1, 1, len(time))
            out[at + round(pause * rate / 2) :][: len(time)] += 6 * drum * np.exp(-35 * time)
    return single(out[:frames, None])


def tone(rate: int, frames: int, random: Generator) -> Audio:
    """A test signal: one or two sines, a sweep, or noise."""
    time, hz = np.arange(frames) / rate, log_uniform(random, 50, 3500)
    hz = random.choice([hz, hz, 440, 1000, 997])
    sweep = random.choice([0, 0, 0, 0, 0.05])
    audio = np.sin(2 * np.pi * hz * time * (1 + sweep * time))
    audio += random.choice([0, 0, 0, 0.5]) * np.sin(2 * np.pi * 0.63 * hz * time)
    if random.random() < 0.1:
        audio = random.uniform(-1, 1, frames)
    return single(audio * log_uniform(random, 0.05, 0.6))[:, None]
