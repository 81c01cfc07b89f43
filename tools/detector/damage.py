"""Damage to learn from: what fills a gap, and where gaps fall."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from sound import Audio, gain, log_uniform, noise, ramps, runs

BUFFERS = (32, 48, 64, 96, 128, 192, 256, 441, 480, 512, 1024, 2048)
PACKETS_MS = (5, 10, 20, 20, 20, 30, 40, 60, 80)


class Gap(NamedTuple):
    start: int
    end: int
    channel: int
    # Whether its edges are ramps, which a proposal need not reach.
    is_soft: bool = False
    # The power of its error over the recording's, in dB.
    loudness: float = 0


@dataclass
class Take:
    """Audio that is being damaged, in the channels that are chosen."""

    audio: Audio
    rate: int
    random: Generator
    channels: slice
    # The RMS before the damage.
    level: float
    gaps: list[Gap] = field(default_factory=list)
    # The samples at the end that a splice left over.
    spare: int = 0

    def samples(self, ms: float) -> int:
        return max(1, round(ms * self.rate / 1000))

    def between(self, low_ms: float, high_ms: float) -> int:
        return self.samples(log_uniform(self.random, low_ms, high_ms))

    def __getitem__(self, span: slice) -> Audio:
        return self.audio[span, self.channels]

    def replace(self, start: int, end: int, samples: Audio | float, is_soft: bool = False) -> None:
        error = np.sum((self[start:end] - samples) ** 2) / max(1, self[start:end].size)
        loudness = 10 * math.log10(error / self.level**2 + 1e-12)
        self.audio[start:end, self.channels] = samples
        chosen = range(self.audio.shape[1])[self.channels]
        self.gaps += [Gap(start, end, channel, is_soft, loudness) for channel in chosen]


# Damages a span. Each maker below draws its settings once, as one faulty device would.
Fill = Callable[[int, int], None]


def zeros(take: Take) -> Fill:
    return lambda start, end: take.replace(start, end, 0)


def dithered(take: Take) -> Fill:
    steps = take.random.choice([1, 1, 2, 7])

    def fill(start: int, end: int) -> None:
        dither = take.random.integers(-steps, steps + 1, take[start:end].shape) / 32768
        take.replace(start, end, dither.astype(np.float32))

    return fill


def held(take: Take) -> Fill:
    return lambda start, end: take.replace(start, end, take[start - 1 : start].copy())


def stuck(take: Take) -> Fill:
    value = take.random.choice([-1, -1, 1, take.random.uniform(-1, 1)])
    return lambda start, end: take.replace(start, end, value)


def muted(take: Take) -> Fill:
    ramp = take.between(0.7, 10)
    floor = take.random.choice([0, gain(take.random.uniform(-70, -35))]) * take.level
    has_own_hiss = take.random.random() < 0.3

    def fill(start: int, end: int) -> None:
        inside = take[start:end] * (1 - ramps(end - start, ramp, ramp))
        if floor and has_own_hiss and len(inside) > 1:
            inside += noise(inside, floor, take.random)
        take.replace(start, end, inside, is_soft=True)

    return fill


def lowered(take: Take) -> Fill:
    factor = take.random.choice([0.5, gain(take.random.uniform(-30, -6))])
    return lambda start, end: take.replace(start, end, take[start:end] * factor)


def wild(take: Take, like: Audio, level: float) -> Audio:
    return (level * take.random.uniform(-1, 1, like.shape)).astype(np.float32)


def wild_level(take: Take) -> float:
    return min(1, take.level * log_uniform(take.random, 2.5, 60))


def burst(take: Take) -> Fill:
    level = wild_level(take)
    return lambda start, end: take.replace(start, end, wild(take, take[start:end], level))


def flanked(take: Take) -> Fill:
    """Zeros between a few wrong samples, or between bursts of noise."""
    level = wild_level(take)
    before, after = ((1, 0), (20, 20), (12, 30), (take.between(2, 12),) * 2)[
        take.random.integers(4)
    ]

    def fill(start: int, end: int) -> None:
        inside = wild(take, take[start:end], level)
        first, last = min(before, len(inside) // 3), len(inside) - min(after, len(inside) // 3)
        inside[first:last] = 0
        cuts = (0, first, last, len(inside)) if first > take.samples(2) else (0, len(inside))
        for a, b in itertools.pairwise(cuts):
            take.replace(start + a, start + b, inside[a:b])

    return fill


def stale(take: Take) -> Fill:
    """Audio from a little or a long way off."""

    def fill(start: int, end: int) -> None:
        near, far = int(take.random.integers(10, 120)), take.between(30, 900)
        shift = (near, near, -near, far, far)[take.random.integers(5)]
        first = int(np.clip(start - shift, 0, len(take.audio) - (end - start)))
        if first != start:
            take.replace(start, end, take[first : first + end - start].copy())

    return fill


def untidy(take: Take) -> Fill:
    """Zeros after a hold or stale audio, or with a stray sample."""
    leads = held(take), stale(take)

    def fill(start: int, end: int) -> None:
        middle, style = int(take.random.integers(start, end)), take.random.integers(3)
        if style == 2 or middle == start:
            inside = np.zeros_like(take[start:end])
            inside[middle - start] = take[middle : middle + 1]
            take.replace(start, end, inside)
        else:
            leads[style](start, middle)
            take.replace(middle, end, 0)

    return fill


def repeated(take: Take, block: int) -> Fill:
    decay = take.random.choice([1, 1, take.random.uniform(0.5, 0.95)])
    if block < take.samples(8):
        decay = 1

    def fill(start: int, end: int) -> None:
        if start >= block:
            index = np.arange(end - start)
            copies = take[start - block : start][index % block]
            take.replace(start, end, copies * (decay ** (index // block + 1))[:, None])

    return fill


def clicked(take: Take) -> Fill:
    def fill(start: int, end: int) -> None:
        inside, level = take[start:end], wild_level(take)
        signs = take.random.choice([-1, 1], inside.shape if take.random.random() < 0.7 else 1)
        sizes = take.random.uniform(0.25, 1, inside.shape) * level * take.random.choice([0.3, 1])
        take.replace(start, end, (inside + signs * sizes).astype(np.float32))

    return fill


def scattered(take: Take) -> Fill:
    cycle = int(take.random.integers(2, 9))
    is_regular, is_constant = take.random.random(2) < 0.5

    def fill(start: int, end: int) -> None:
        inside = take[start:end].copy()
        places = (
            np.arange(len(inside)) if is_regular else take.random.integers(840, size=len(inside))
        )
        wrong = places % cycle == 0
        inside[wrong] = -1 if is_constant else wild(take, inside[wrong], 1)
        take.replace(start, end, inside)

    return fill


def removed(take: Take) -> Fill:
    def fill(start: int, end: int) -> None:
        take.audio[start : start - end] = take.audio[end:].copy()
        take.spare += end - start
        take.gaps += [Gap(start, start, channel) for channel in range(take.audio.shape[1])]

    return fill


def inserted(take: Take, inner: Fill) -> Fill:
    def fill(start: int, end: int) -> None:
        take.audio[end:] = take.audio[start : start - end].copy()
        inner(start, end)

    take.channels = slice(None)
    return fill


Spans = list[tuple[int, int]]


def isolated(take: Take, length: Callable[[], int]) -> Spans:
    spans, at = [], take.between(8, 900)
    pause_ms = log_uniform(take.random, 150, 2500)
    while (end := at + length()) < len(take.audio) - take.samples(5):
        spans.append((at, end))
        at = end + take.between(pause_ms / 2, pause_ms * 2)
    return spans


def in_bursts(take: Take, block: int, most_share: float = 0.55) -> Spans:
    share, mean_burst = log_uniform(take.random, 0.02, most_share), log_uniform(take.random, 1.1, 6)
    mean_pause = max(1.0, mean_burst * (1 - share) / share)
    count = len(take.audio) // block
    lengths = take.random.geometric([1 / mean_pause, 1 / mean_burst], (count, 2)).ravel()
    lost = np.repeat(np.arange(2 * count) % 2 == 1, lengths)[: count - 2]
    offset = int(take.random.integers(block))
    return [(offset + a * block, offset + b * block) for a, b in runs(lost)]


def periodic(take: Take, length: int, period: int) -> Spans:
    first = take.between(3, 2000)
    last = min(len(take.audio) - length, first + period * int(take.random.integers(20, 300)))
    return [(start, start + length) for start in range(first, last, period)]


def unit(take: Take) -> int:
    """A buffer or a packet."""
    if take.random.random() < 0.4:
        return int(take.random.choice(BUFFERS))
    return take.samples(take.random.choice(PACKETS_MS))


def anywhere(take: Take, shortest_ms: float) -> Spans:
    block, style = max(unit(take), take.samples(shortest_ms)), take.random.random()
    if style < 0.42:
        return isolated(take, lambda: take.between(shortest_ms, 120))
    if style < 0.55:
        return isolated(take, lambda: take.between(120, 3000))
    if style < 0.86:
        return in_bursts(take, block)
    if style < 0.95:
        return periodic(take, min(block, 1024), 2 * min(block, 1024))
    length = take.between(shortest_ms, shortest_ms + 25)
    return periodic(take, length, length * int(take.random.integers(6, 60)))


def plan(take: Take, family: str) -> tuple[Fill, Spans]:
    random, block = take.random, unit(take)
    if family == "silence":
        makers = (zeros,) * 6 + (dithered, dithered, held, held, stuck, flanked, untidy, untidy)
        fill = makers[random.integers(len(makers))](take)
        return inserted(take, fill) if random.random() < 0.04 else fill, anywhere(take, 0.1)[:400]
    if family == "gap":
        return zeros(take), anywhere(take, random.choice([0.3, 0.3, 8]))
    if family == "short":
        return zeros(take), isolated(take, lambda: take.between(0.25, 7))
    if family == "mute":
        return muted(take), anywhere(take, 10)
    if family == "repeat":
        fill, style = repeated(take, block), random.random()
        if style < 0.4 and block > take.samples(8):
            return fill, in_bursts(take, block, 0.25)
        most = 4 if style < 0.7 or block > take.samples(35) else 50
        spans = isolated(take, lambda: block * int(random.integers(1, most)))
        return inserted(take, fill) if random.random() < 0.15 else fill, spans
    if family == "block":
        maker = stale if random.random() < 0.85 else lowered
        return maker(take), isolated(take, lambda: take.between(1.5, 28))
    if family == "noise":
        maker = burst if random.random() < 0.6 else scattered
        return maker(take), isolated(take, lambda: take.between(0.7 if maker is burst else 8, 150))
    if family == "click":
        return clicked(take), isolated(take, lambda: round(log_uniform(random, 1, 12)))
    if family == "zero":
        return zeros(take), periodic(take, 1, int(random.integers(100, 2400)))
    return removed(take), isolated(take, lambda: int(random.choice(BUFFERS)))
