"""Draws the clips that the detector learns from, each from its own seed."""

from dataclasses import dataclass
from pathlib import Path

import intended
import numpy as np
import sound
import soundfile
from damage import Gap, Take, plan
from numpy.random import Generator
from sound import Audio, gain, log_uniform, single

CLIP_S = 7
RATES = (8000, 16_000, 16_000, 22_050, 32_000, 44_100, 44_100, 48_000, 48_000, 48_000, 96_000)
# Each family of damage, its share of the clips, and how often a cable or a codec follows it.
FAMILIES = {
    "silence": (0.19, 0.0),
    "gap": (0.14, 1.0),
    "short": (0.05, 0.7),
    "mute": (0.08, 0.4),
    "repeat": (0.10, 0.3),
    "block": (0.06, 0.1),
    "noise": (0.03, 0.1),
    "click": (0.04, 0.1),
    "zero": (0.01, 0.0),
    "splice": (0.10, 0.1),
    "intended": (0.20, 0.4),
}


@dataclass
class Clip:
    audio: Audio
    rate: int
    family: str
    gaps: list[Gap]
    # Whether the gaps' edges were smeared afterwards.
    is_blurred: bool = False


class Library:
    def __init__(self, paths: list[Path]) -> None:
        kinds = {path.parent.name for path in paths}
        self.paths = {kind: [path for path in paths if path.parent.name == kind] for kind in kinds}

    def excerpt(self, kind: str, random: Generator) -> tuple[Audio, int]:
        while True:
            path = self.paths[kind][random.integers(len(self.paths[kind]))]
            info = soundfile.info(path)
            frames = CLIP_S * info.samplerate
            start = 0 if kind == "drums" else random.integers(max(1, info.frames - frames))
            audio, rate = soundfile.read(path, frames, start, dtype="float32", always_2d=True)
            if (kind == "drums" or len(audio) == frames) and audio.std(0).min() > 1e-3:
                return audio[:, :2], rate

    def recording(self, kind: str, random: Generator) -> tuple[Audio, int]:
        """An excerpt, as another room, converter and microphone would have taken it."""
        audio, rate = self.excerpt(kind, random)
        if random.random() < 0.55:
            # Played a little faster or slower, it has other pitches.
            new_rate, speed = int(random.choice(RATES)), int(random.integers(17, 24))
            audio = sound.resampled(audio, round(rate / 1000) * speed, round(new_rate / 1000) * 20)
            rate = new_rate
        if kind == "speech" and random.random() < 0.45:
            audio = sound.in_a_room(audio, rate, int(random.choice([1, 1, 1, 2, 4])), random)
        if kind == "music" and random.random() < 0.45:
            audio = audio[:, :1]
        if random.random() < 0.6:
            depth = random.uniform(-65, -25) if kind == "speech" else random.uniform(-75, -40)
            audio = audio + sound.noise(audio, float(audio.std()) * gain(depth), random)
        return audio, rate

    def synthetic(self, random: Generator) -> tuple[Audio, int]:
        rate = int(random.choice([44_100, 48_000]))
        if random.random() < 0.5:
            return intended.chip_music(rate, CLIP_S * rate, random), rate
        kit = [self.excerpt("drums", random)[0] for _ in range(random.integers(1, 5))]
        return intended.sequenced(kit, rate, CLIP_S * rate, random), rate

    def clean(self, family: str, random: Generator) -> tuple[Audio, int]:
        draw = random.random()
        if draw < (0.15 if family in ("short", "block", "click") else 0.04):
            rate = int(random.choice(RATES))
            return intended.tone(rate, CLIP_S * rate, random), rate
        if family == "intended" and draw < 0.25:
            return self.synthetic(random)
        kind = "speech" if random.random() < 0.58 else "music"
        if family == "intended":
            treat = intended.TREATMENTS[random.integers(len(intended.TREATMENTS))]
            is_spoken = treat in (intended.gated, intended.edited) and random.random() < 0.8
            audio, rate = self.recording("speech" if is_spoken else kind, random)
            return treat(audio, rate, random), rate
        audio, rate = self.recording(kind, random)
        if kind == "speech" and family == "silence" and random.random() < 0.15:
            audio = intended.gated(audio, rate, random)
        return audio, rate

    def lookalike(self, seed: int) -> Clip:
        """Clean audio of the kinds that are most like clicks and mutes: strikes, drums and edits."""
        random = np.random.default_rng([1, seed])
        if seed % 4 == 2:
            audio, rate = self.synthetic(random)
        elif seed % 2:
            audio, rate = self.recording("speech", random)
            audio = intended.edited(audio[:, :1], rate, random)
            if random.random() < 0.4:
                audio = sound.through_codec(audio / max(1, np.abs(audio).max()), rate, random)
        else:
            rate = int(random.choice([44_100, 48_000]))
            audio = intended.struck(rate, CLIP_S * rate, random)
            audio = audio / np.abs(audio).max() * random.uniform(0.1, 0.9)
            audio = audio + sound.noise(audio, gain(random.uniform(-95, -60)), random)
            if random.random() < 0.5:
                audio = sound.in_a_room(audio, rate, 1, random)
        return Clip(audio, rate, "intended", [])

    def artificial(self, seed: int) -> Clip:
        """Clean audio that machines made or chopped, at other pitches and through codecs."""
        random = np.random.default_rng([4, seed])
        kind = ("tracker", "tracker", "tracker", "synthesis", "effects", "music", "speech")[
            seed % 7
        ]
        audio, rate = self.recording(kind, random)
        if kind == "music":
            audio = intended.chopped(audio, rate, random)
        elif kind == "speech":
            ceiling = np.quantile(np.abs(audio), 1 - log_uniform(random, 1e-4, 1e-2))
            audio = audio.clip(-ceiling, ceiling)
        return self.damaged(audio, rate, "intended", random)

    def clip(self, seed: int) -> Clip:
        random = np.random.default_rng(seed)
        family = str(random.choice(list(FAMILIES), p=[share for share, _ in FAMILIES.values()]))
        return self.damaged(*self.clean(family, random), family, random)

    def subtle(self, seed: int) -> Clip:
        """Damage of the kinds that are most like speech itself."""
        random = np.random.default_rng([2, seed])
        family = ("mute", "mute", "gap", "splice")[seed % 4]
        return self.damaged(*self.recording("speech", random), family, random)

    def synthesised(self, seed: int) -> Clip:
        """Notes whose onsets are breaks, clean or damaged."""
        random = np.random.default_rng([3, seed])
        rate = int(random.choice(RATES))
        audio = intended.plucked(rate, CLIP_S * rate // 2, random)
        audio = audio + sound.noise(
            audio, float(audio.std()) * gain(random.uniform(-75, -35)), random
        )
        family = "intended" if seed % 2 else str(random.choice(list(FAMILIES)))
        return self.damaged(audio, rate, family, random, can_blur=False)

    def damaged(
        self, audio: Audio, rate: int, family: str, random: Generator, can_blur: bool = True
    ) -> Clip:
        level = random.uniform(-60, -35) if random.random() < 0.15 else random.uniform(-35, -10)
        scale = min(gain(level) / (audio.std() + 1e-9), 1 / (np.abs(audio).max() + 1e-9))
        audio = single(audio * scale)
        if random.random() < 0.7:
            audio = sound.quantised(audio, random)
        one = int(random.integers(audio.shape[1]))
        is_shared = random.random() < (0.3 if family in ("click", "noise") else 0.8)
        take = Take(
            audio,
            rate,
            random,
            slice(None) if is_shared else slice(one, one + 1),
            float(audio.std()) + 1e-9,
        )
        if family != "intended":
            fill, spans = plan(take, family)
            for start, end in spans:
                fill(start, end)
        audio, is_blurred = (
            audio[: len(audio) - take.spare],
            can_blur and random.random() < FAMILIES[family][1],
        )
        if is_blurred:
            audio = self.passed_on(audio, rate, family, random)
        elif family == "mute" and random.random() < 0.6:
            audio = audio + sound.noise(
                audio, float(audio.std()) * gain(random.uniform(-65, -40)), random
            )
        elif random.random() < (0.5 if family in ("short", "block", "click") else 0.1):
            audio = sound.quantised(audio, random, dither=family != "zero")
        return Clip(
            audio, rate, family, [gap for gap in take.gaps if gap.end < len(audio)], is_blurred
        )

    def passed_on(self, audio: Audio, rate: int, family: str, random: Generator) -> Audio:
        draw = random.random()
        if draw < (0.6 if family == "repeat" else 0.1):
            return sound.through_converter(audio, rate, random)
        if draw < (0.75 if family in ("repeat", "short") else 0.4):
            return sound.through_cable(audio, rate, random)
        if draw < 0.45:
            other = np.resize(self.excerpt("music", random)[0][:, 0], len(audio))[:, None]
            return single(
                audio + other * audio.std() / other.std() * gain(random.uniform(-35, -20))
            )
        coded = sound.through_codec(audio, rate, random)
        return sound.quantised(coded, random) if random.random() < 0.4 else coded
