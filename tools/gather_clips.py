#!/usr/bin/env python3
"""Makes the clips that the repair's networks learn from, out of Debian 12 packages.

Needs apt-get, ffmpeg, fluidsynth and fluid-soundfont-gm, and numpy, soundfile and mido.
"""

import argparse
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import mido
import numpy as np
import soundfile

CLIP_S = 14
ALL_SOUND_OFF = 120
SOUNDFONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
MUSIC = [
    "wesnoth-1.16-music",
    "hedgewars-data",
    "singularity-music",
    "drascula-music",
    "supertux-data",
    "hyperrogue-music",
    "warzone2100-music",
    "extremetuxracer-data",
    "planetblupi-music-ogg",
    "fretsonfire-songs-sectoid",
    "fretsonfire-songs-muldjord",
    "colobot-common-sounds",
]
# Each package, the files in it that are speech, and the number of clips to join from them.
SPEECH = [
    *(
        (f"asterisk-core-sounds-{language}-g722", "*.g722", 24)
        for language in ("en", "es", "fr", "it", "ru")
    ),
    ("fillets-ng-data-cs", "*.ogg", 130),
    ("fillets-ng-data-nl", "*.ogg", 100),
    ("hedgewars-data", "voices/*/*.ogg", 30),
    ("ktuberling-data", "*.ogg", 60),
    ("klettres-data", "*.ogg", 40),
    ("festvox-ru", "*.wav", 60),
    *(
        ("tuxpaint-stamps-default", f"*_desc_{language}.ogg", 14)
        for language in ("be", "bg", "ca", "da", "el", "es", "fr", "ro", "ru")
    ),
]
# Smaller files in a game are sound effects.
LEAST_TRACK_BYTES = 700_000
# General MIDI's keyboards, mallets, guitars, basses, strings, voices, brass and woodwind.
INSTRUMENTS = range(80)


def unpacked(package: str, pattern: str, work: Path) -> list[Path]:
    folder = work / package
    if not folder.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=work, check=True)
        subprocess.run(["dpkg", "-x", next(work.glob(f"{package}_*.deb")), folder], check=True)
    return sorted(path for path in folder.rglob(pattern) if not path.is_symlink())


def ffmpeg(clip: Path, *arguments: str | Path) -> None:
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments]
    subprocess.run([*command, "-t", str(CLIP_S), "-ac", "1", clip], check=True)


def render(score: mido.MidiFile, clip: Path) -> None:
    work = clip.parent
    score.save(work / "score.mid")
    rate = random.choice(["44100", "48000"])
    options: list[str | Path] = ["-niq", "-g", "0.6", "-r", rate, "-F", work / "score.wav"]
    options += ["-o", "synth.dynamic-sample-loading=1"]
    subprocess.run(["fluidsynth", *options, SOUNDFONT, work / "score.mid"], check=True)
    ffmpeg(clip, "-i", work / "score.wav")
    for name in "score.mid", "score.wav":
        (work / name).unlink()


def single_track(messages: Iterator[tuple[float, mido.Message]]) -> mido.MidiFile:
    """A score of messages with their times in seconds, at the default of 960 ticks a second."""
    track, last = mido.MidiTrack(), 0
    for time_s, message in sorted(messages, key=lambda pair: pair[0]):
        track.append(message.copy(time=round(960 * time_s) - last))
        last = round(960 * time_s)
    # The synthesiser renders for as long as any note is held.
    track.extend(
        mido.Message("control_change", channel=n, control=ALL_SOUND_OFF) for n in range(16)
    )
    return mido.MidiFile(tracks=[track])


def solo(instrument: int) -> Iterator[tuple[float, mido.Message]]:
    """One to three voices that wander up and down, slowly or fast, in a dry or a live room."""
    yield 0, mido.Message("program_change", program=instrument)
    yield 0, mido.Message("control_change", control=91, value=random.randint(10, 120))
    beat_s = random.choice([0.15, 0.3, 0.5, 0.9])
    for _ in range(random.choice([1, 1, 2, 3])):
        time_s, note = 0.0, random.randint(45, 84)
        while time_s < CLIP_S:
            note = min(96, max(36, note + random.randint(-4, 4)))
            yield time_s, mido.Message("note_on", note=note, velocity=random.randint(55, 115))
            time_s += beat_s * random.choice([1, 1, 2, 3])
            yield time_s, mido.Message("note_off", note=note)


def speech(files: list[Path], clip: Path) -> None:
    """Joins recordings that lie side by side, and so mostly share a speaker."""
    first = random.randrange(len(files) - 16)
    inputs = [word for path in files[first : first + 16] for word in ("-i", path)]
    rate = ["-ar", "16000"] if random.random() < 0.25 else []
    ffmpeg(clip, *inputs, "-filter_complex", "concat=n=16:v=0:a=1", *rate)


def gather(clips: Path, work: Path) -> None:
    for package in MUSIC:
        tracks = unpacked(package, "*.ogg", work) + unpacked(package, "*.opus", work)
        for index, track in enumerate(t for t in tracks if t.stat().st_size > LEAST_TRACK_BYTES):
            rate = soundfile.info(track).samplerate
            for start_s in (4, 35) if index % 2 else (20,):
                excerpt = soundfile.read(track, CLIP_S * rate, start_s * rate, always_2d=True)[0]
                soundfile.write(clips / f"{package}-{index}-{start_s}.wav", excerpt[:, 0], rate)
    for index, instrument in enumerate(2 * list(INSTRUMENTS)):
        render(single_track(solo(instrument)), clips / f"solo-{index}.wav")
    for source, (package, pattern, count) in enumerate(SPEECH):
        files = unpacked(package, pattern, work)
        for index in range(count):
            speech(files, clips / f"speech-{package}-{source}-{index}.wav")
    for clip in clips.glob("*.wav"):
        audio, rate = soundfile.read(clip)
        if len(audio) < 5 * rate or np.std(audio) < 1e-3:
            clip.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="the folder to write them to")
    parser.add_argument("packages", type=Path, help="where packages are, or will be, unpacked")
    args = parser.parse_args()
    for folder in args.clips, args.packages:
        folder.mkdir(parents=True, exist_ok=True)
    random.seed(0)
    gather(args.clips, args.packages.resolve())


if __name__ == "__main__":
    main()
