#!/usr/bin/env python3
"""Trains the network of Texture, by how the finished fill sounds.

From the project's root, with numpy, scipy, soundfile and torch: tools/train_texture.py CLIPS
tools/gather_clips.py makes the clips.
"""

import argparse
import pickle
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

import cases
import hearing
import network
from cases import Case, Random, log_uniform
from hearing import RATE
from network import Floats

WEIGHTS = Path("src/inpaint/texture/gains.weights")
HIDDEN = 192
# As in src/inpaint/texture.
HOP, SEAM = 128, 64
SOURCES, MOST_BANDS, BANDS = 6, 17, 15
# The last source only bounds the others.
MIXED = SOURCES - 1
EDGES_HZ = [160, 280, 410, 590, 780, 1030, 1340, 1720, 2160, 2720, 3400, 4200, 5200, 6400]
LOG_SCALE, MOST_GAIN, NOISE_MARGIN = 4, 8, 3
# The audio on each side that the loss hears, and the fade into it from an open end.
MARGIN, FADE = 384, 40
# Against the disturbance: a decibel of error in bands, loudness, clarity and waveform,
# and in the waveform of the first samples, which may be all that is played of an open gap.
ONSET = 176
LOSS_WEIGHTS = 1, 0.04, 0.1, 0.25, 0.05, 0.25
BAND_OF_BIN = torch.tensor(
    np.searchsorted(np.round(np.array(EDGES_HZ) * 2 * HOP / RATE), np.arange(HOP + 1), "right")
)
WINDOW = torch.sin(torch.pi * (torch.arange(2 * HOP) + 0.5) / (2 * HOP))


class Examples(NamedTuple):
    """Gaps with the same number of frames, padded to one length. Clips have unit power."""

    # For each frame, the logarithms of the straight line and of each source's energy.
    logs: Tensor
    features: Tensor
    sources: Tensor
    original: Tensor
    lengths: Tensor
    is_open: Tensor


def draw(clip: Path, random: Random) -> list[Case]:
    drawn = []
    for _ in range(3 if cases.is_speech(clip) else 1):
        audio, _ = cases.varied(clip, random, RATE)
        for _ in range(48 if cases.is_speech(clip) else 32):
            length = log_uniform(random, *((14, 170) if random.random() < 0.75 else (5, 250)))
            after = random.choice([0, log_uniform(random, 2, 120), 130], p=[0.35, 0.4, 0.25])
            crowding = 0.3, 200
            if random.random() < 0.2:
                # Heavy loss leaves single packets.
                after, crowding = min(after, random.uniform(10, 30)), (0.75, 30)
            case = cases.place(audio, RATE, random, (600, length, after), *crowding)
            # Pauses must be known too, but need fewer examples.
            if cases.loudness(case) > 0.1 or random.random() < 0.4:
                drawn.append(case)
    return drawn


def example(case: Case, frames: Floats, sources: Floats) -> Examples:
    start, end = case.edges[-2:]
    padded, scale = (len(frames) - 1) * HOP, 1 / case.audio[::16].std()
    measures, features = np.split(frames, [(1 + SOURCES) * MOST_BANDS], 1)
    logs = measures.reshape(len(frames), -1, MOST_BANDS)[..., :BANDS].copy()
    logs[:, 1:] = np.log(logs[:, 1:] + 1e-20) / LOG_SCALE
    sources = np.pad(sources[:MIXED], ((0, 0), (0, padded - (end - start))))
    original = case.audio[start - MARGIN : start + padded + MARGIN]
    arrays = logs, features.copy(), scale * sources, scale * original
    fields = [torch.from_numpy(array).half() for array in arrays]
    return Examples._make([*fields, torch.tensor(end - start), torch.tensor(case.edges[1] == end)])


def gather(clips: Path) -> list[Examples]:
    groups = defaultdict(list)
    for drawn, numbers in cases.described("texture", clips, draw):
        while len(numbers):
            number, count, width = numbers[:3].astype(int)
            case = drawn[number]
            ends = np.cumsum([3, count * width, SOURCES * (case.edges[-1] - case.edges[-2])])
            _, frames, sources, numbers = np.split(numbers, ends)
            one = example(case, frames.reshape(count, -1), sources.reshape(SOURCES, -1))
            groups[count].append(one)
    return [Examples(*map(torch.stack, zip(*group, strict=True))) for group in groups.values()]


def rise(index: Tensor, length: int) -> Tensor:
    along = ((index + 0.5) / length).clamp(0, 1)
    return along * along * (3 - 2 * along)


def gains(layers: list[Tensor], batch: Examples) -> Tensor:
    """Mirrors `Frame::gains`."""
    first = (batch.features.float() @ layers[0][:-1] + layers[0][-1]).relu()
    second = first + (first @ layers[1][:-1] + layers[1][-1]).relu()
    levels = (second @ layers[2][:-1] + layers[2][-1]).unflatten(2, (MIXED, BANDS))
    line, own, yardstick = batch.logs.float().split([1, MIXED, 1], 2)
    over_wish = (LOG_SCALE * (own - (line + levels).clamp(-8, 0.5))).exp()
    over_most = (LOG_SCALE * (own - yardstick)).exp() / NOISE_MARGIN**2
    return torch.rsqrt(over_wish + over_most + 1 / MOST_GAIN**2)


def repaired(layers: list[Tensor], batch: Examples) -> Tensor:
    """Mirrors `Texture::add`, and then the fade into the audio that returns after an open end."""
    original, sources = batch.original.float(), pad(batch.sources.float(), (MARGIN, MARGIN))
    index = torch.arange(original.shape[1]) - MARGIN
    to_end, is_open = batch.lengths[:, None] - 1 - index, batch.is_open[:, None]
    sources[:, 0] += original * ((index < 0) | ((to_end < 0) & ~is_open))
    frames = sources[..., MARGIN - HOP : HOP - MARGIN].unfold(2, 2 * HOP, HOP)
    spectra = torch.view_as_real(torch.fft.rfft(frames * WINDOW))
    by_bin = gains(layers, batch) @ torch.eye(BANDS)[:, BAND_OF_BIN]
    mixed = (spectra * by_bin.transpose(1, 2)[..., None]).sum(1)
    halves = (torch.fft.irfft(torch.view_as_complex(mixed)) * WINDOW).unflatten(2, (2, HOP))
    added = pad((halves[:, :-1, 1] + halves[:, 1:, 0]).flatten(1), (MARGIN, MARGIN))
    fill = sources[:, 0] + added * rise(torch.where(is_open, index, index.minimum(to_end)), SEAM)
    return torch.lerp(original, fill, torch.where(is_open, rise(to_end, FADE), 1))


def waveform_error(original: Tensor, repair: Tensor, span: slice) -> Tensor:
    """In decibels. It levels off, since only a waveform that could be predicted is worth keeping."""
    miss, energy = (x[:, span].square().sum(1) for x in (repair - original, original))
    return -10 * torch.log10(1 + (energy + 1e-3) / (miss + 1e-3 * energy + 1e-3))


def errors(layers: list[Tensor], batch: Examples) -> Tensor:
    """The terms that `LOSS_WEIGHTS` weighs, as means over the batch."""
    original, repair = batch.original.float(), repaired(layers, batch)
    inside = slice(MARGIN - HOP, HOP - MARGIN)
    levels = hearing.level_errors(original[:, inside], repair[:, inside])
    spans = slice(MARGIN, -MARGIN), slice(MARGIN, MARGIN + ONSET)
    waveform = [waveform_error(original, repair, span) for span in spans]
    spectra = [hearing.spectrogram(audio) for audio in (original, repair)]
    terms = hearing.disturbance(*spectra), *levels, hearing.clarity_error(*spectra), *waveform
    return torch.stack(terms).mean(1)


def batches(groups: list[Examples], checked: bool, random: Random) -> list[tuple[Examples, Tensor]]:
    chosen = []
    for group in groups:
        count = len(group.lengths)
        # The guard turns such a fill down, whatever Texture does.
        is_tame = group.sources[:, 0].abs().amax(1) < 2 * group.original.abs().amax(1) + 3
        is_checked = torch.arange(count) > (1 - cases.CHECKED_SHARE) * count
        order = torch.from_numpy(
            random.permutation(np.flatnonzero(is_tame & (is_checked == checked)))
        )
        chosen += [(group, rows) for rows in order.split(64) if len(rows)]
    return [chosen[index] for index in random.permutation(len(chosen))]


def train(groups: list[Examples], layers: list[Tensor], epochs: int, rate: float) -> None:
    def measure(group: Examples, rows: Tensor) -> Tensor:
        return errors(layers, Examples(*(field[rows] for field in group)))

    random = np.random.default_rng(0)
    optimiser = torch.optim.AdamW(layers, rate, (0.9, 0.99), weight_decay=0.1, fused=True)
    steps = epochs * len(batches(groups, False, random))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1 - step / steps)
    )
    for epoch in range(epochs):
        for batch in batches(groups, False, random):
            optimiser.zero_grad()
            (measure(*batch) @ torch.tensor(LOSS_WEIGHTS)).backward()
            if torch.nn.utils.clip_grad_norm_(layers, 2).isfinite():
                optimiser.step()
            schedule.step()
        with torch.no_grad():
            checked = batches(groups, True, random)
            total = sum(measure(*batch) * len(batch[1]) for batch in checked)
        print(f"Epoch {epoch}, on other clips:", total / sum(len(rows) for _, rows in checked))
        network.save([layer.detach().numpy() for layer in layers], WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="mono WAV files; examples go here too")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--rate", type=float, default=1.5e-3, help="the learning rate")
    parser.add_argument("--resume", action="store_true", help="go on from the present weights")
    parser.add_argument("--reuse", action="store_true", help="keep the examples of the last run")
    args = parser.parse_args()
    path = args.clips / "texture.examples"
    if not args.reuse:
        with path.open("wb") as file:
            pickle.dump([tuple(group) for group in gather(args.clips)], file)
    with path.open("rb") as file:
        groups = [Examples(*group) for group in pickle.load(file)]
    fresh = network.fresh(groups[0].features.shape[2], HIDDEN, MIXED * BANDS)
    fresh[2][-1] = -0.7
    fresh = network.load(WEIGHTS) if args.resume else fresh
    layers = [torch.from_numpy(layer).requires_grad_() for layer in fresh]
    torch.set_flush_denormal(True)
    train(groups, layers, args.epochs, args.rate)


if __name__ == "__main__":
    main()
