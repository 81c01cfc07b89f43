"""How unlike the original a repair sounds, as a loss. It follows the outline of ITU-T P.862:
loudness in Bark bands, with added sound counting more than missing sound."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

RATE = 16_000
FRAME = 512
# A clip is taken to be played at this level, in units of the threshold of hearing at 1 kHz.
CLIP_POWER = 1e9


def bands(edges_hz: NDArray[np.float64], size: int) -> Tensor:
    """For each bin of a transform, its share in each band."""
    bins = np.arange(size // 2 + 1)[:, None]
    edges = edges_hz * size / RATE
    overlaps = np.minimum(bins + 0.5, edges[1:]) - np.maximum(bins - 0.5, edges[:-1])
    return torch.tensor(overlaps.clip(0), dtype=torch.float32)


BARK_HZ = 600 * np.sinh(np.linspace(np.arcsinh(70 / 600), np.arcsinh(7900 / 600), 45))
BARK = bands(BARK_HZ, FRAME)
KHZ = (BARK_HZ[1:] + BARK_HZ[:-1]) / 2000
# Terhardt's threshold of hearing, without its dip.
THRESHOLD = torch.tensor(10 ** (0.364 * KHZ**-0.8 - 0.6 + 1e-4 * KHZ**4), dtype=torch.float32)
HALF_OCTAVES = bands(np.r_[0, 200 * 2 ** (np.arange(11) / 2), 8000], FRAME // 2)


def spectrogram(audio: Tensor, size: int = FRAME) -> Tensor:
    """Powers in frames that overlap by half."""
    frames = audio.unfold(1, size, size // 2) * (torch.hann_window(size) * (16 / 3) ** 0.5 / size)
    spectra = torch.fft.rfft(frames)
    return spectra.real.square() + spectra.imag.square()


def disturbance(original: Tensor, repair: Tensor) -> Tensor:
    """For each spectrogram from a clip of unit power. It forgives most of an error in level."""
    clean, heard = (powers @ (CLIP_POWER * BARK) for powers in (original, repair))
    gain = (clean.sum(2, keepdim=True) + 5e3) / (heard.sum(2, keepdim=True) + 5e3)
    gain = 0.8 * gain + 0.2 * torch.cat([torch.ones_like(gain[:, :1]), gain[:, :-1]], 1)
    heard = heard * gain.clamp(3e-4, 5)
    wanted, got = (0.187 * (power + THRESHOLD) ** 0.23 for power in (clean, heard))
    difference = ((got - wanted).abs() - 0.25 * torch.minimum(got, wanted)).relu()
    excess = ((heard + 50) / (clean + 50)).clamp(max=8) ** 1.2
    added = difference * excess * (excess - 2).clamp(0, 1)
    frames = [9 * (difference.square().mean(2) + 1e-6).sqrt(), 21 * added.mean(2)]
    frames = [45 * torch.tanh(each / 45) + 1e-2 for each in frames]
    both, only_added = (each.pow(4).sum(1) ** 0.25 for each in frames)
    return 0.1 * both + 0.031 * only_added


def level_errors(original: Tensor, repair: Tensor) -> tuple[Tensor, Tensor]:
    """For each row, the mean errors in decibels of half-octave bands, and of the loudness."""
    clean, heard = (spectrogram(x, FRAME // 2) @ HALF_OCTAVES + 1e-6 for x in (original, repair))
    wanted, got = (power.pow(0.3).sum(2) for power in (clean, heard))
    # Against the clip's loudness, so that a dip in a word counts more than one in a pause.
    loudness = (got - wanted).abs() / (wanted.mean(1, keepdim=True) + 1)
    return 10 * (heard / clean).log10().abs().mean((1, 2)), 14.5 * loudness.mean(1)


def clarity_error(original: Tensor, repair: Tensor) -> Tensor:
    """For each spectrogram, the error in how far the harmonics up to 4 kHz stand out, in decibels.
    Without it, noise would be the safest guess for a voice whose pitch is unsure."""
    clean, heard = (x[..., 2:130].unflatten(2, (8, 16)) + 1e-8 for x in (original, repair))
    wanted, got = (x.mean(3).log10() - x.log10().mean(3) for x in (clean, heard))
    weights = clean.sum(3) ** 0.2
    errors = torch.maximum(wanted - got, (got - wanted) / 4)
    return 10 * (weights * errors).sum((1, 2)) / (weights + 0.05).sum((1, 2))
