#!/usr/bin/env python3
"""Gathers clean recordings from Debian 12 packages into FOLDER/{learn,measure}/KIND/*.wav.

No package serves both for learning and for measuring. Needs apt-get, ffmpeg, openmpt123,
espeak-ng and flite.
"""

import argparse
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from sound import Audio, faded, resampled

MODULES = "*.mod *.MOD *.xm *.it *.s3m"
# Smaller files in a game are sound effects.
LEAST_TRACK_BYTES = 600_000
REEL_S = 60
LOWEST_RATE = 8000
MODULE_S = 90


class Source(NamedTuple):
    kind: str
    packages: str
    patterns: str


SOURCES = {
    "learn": [
        Source(
            "music",
            """wesnoth-1.16-music ufoai-music planetblupi-music-ogg colobot-common-sounds
            hyperrogue-music supertux-data hedgewars-data xmoto-data extremetuxracer-data
            fretsonfire-songs-sectoid fretsonfire-songs-muldjord""",
            "*.ogg",
        ),
        Source("speech", "fillets-ng-data-cs klettres-data", "*.ogg"),
        Source("speech", "hedgewars-data", "voices/*/*.ogg"),
        Source("speech", "festvox-ru asterisk-core-sounds-en-wav", "*.wav"),
        Source("speech", "asterisk-core-sounds-ru-g722", "*.g722"),
        Source(
            "effects",
            """colobot-common-sounds supertux-data pekka-kana-2-data tecnoballz-data madbomber-data
            njam-data circuslinux-data enigma-data""",
            "*.wav",
        ),
        Source("drums", "hydrogen-drumkits", "*.flac *.wav"),
        Source(
            "tracker",
            """ironseed-data tecnoballz-data biniax2-data circuslinux-data madbomber-data
            njam-data pekka-kana-2-data heroes-sound-tracks gl-117-data bugsquish gemdropx
            vectoroids criticalmass-data cuyo-data""",
            MODULES,
        ),
    ],
    "measure": [
        Source(
            "music",
            "warzone2100-music nexuiz-music singularity-music drascula-music",
            "*.ogg *.opus",
        ),
        Source("speech", "fillets-ng-data-nl ktuberling-data", "*.ogg"),
        Source(
            "speech",
            " ".join(f"asterisk-core-sounds-{tongue}-g722" for tongue in ("fr", "it", "es")),
            "*.g722",
        ),
        Source("effects", "lomiri-sounds lincity-ng-data", "*.ogg *.wav"),
        Source("tracker", "pingus-data rafkill-data ri-li-data freedroid-data", MODULES),
    ],
}
# Each synthesiser's command, up to the output file, and a licence text that it reads out.
VOICES = {
    "learn": [
        ("espeak-ng -v en-us -f {text} -w", "GPL-2"),
        ("espeak-ng -v de -f {text} -w", "Artistic"),
        ("flite -voice kal16 -f {text} -o", "Apache-2.0"),
        ("flite -voice slt -f {text} -o", "CC0-1.0"),
        ("espeak-ng -v en+f2 -f {text} -w", "CC0-1.0"),
        ("espeak-ng -v it+f4 -f {text} -w", "Artistic"),
        ("flite -voice awb -f {text} -o", "Artistic"),
    ],
    "measure": [
        ("espeak-ng -v fr+f3 -f {text} -w", "BSD"),
        ("flite -voice rms -f {text} -o", "LGPL-3"),
        ("flite -voice kal -f {text} -o", "GPL-1"),
    ],
}


def unpacked(package: str, patterns: str, packages: Path) -> list[Path]:
    folder = packages / package
    if not folder.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=packages, check=True)
        subprocess.run(["dpkg", "-x", next(packages.glob(f"{package}_*.deb")), folder], check=True)
    for archive in folder.rglob("*.pk3"):
        zipfile.ZipFile(archive).extractall(folder)
    paths = (path for pattern in patterns.split() for path in folder.rglob(pattern))
    return sorted(path for path in paths if path.is_file() and not path.is_symlink())


def decoded(path: Path) -> tuple[Audio, int]:
    if path.suffix == ".g722":
        command, channels, rate = "ffmpeg -nostdin -v error -f g722 -i {} -f f32le -", 1, 16_000
    elif f"*{path.suffix}" in MODULES:
        command, channels, rate = (
            f"openmpt123 --batch -q --stdout --end-time {MODULE_S} {{}}",
            2,
            48_000,
        )
    else:
        audio, rate = soundfile.read(path, dtype="float32", always_2d=True)
        return audio, rate
    words = [word.format(path) for word in command.split()]
    output = subprocess.run(words, capture_output=True, check=True).stdout
    return np.frombuffer(output, np.float32).reshape(-1, channels), rate


def reels(paths: list[Path]) -> Iterator[tuple[Audio, int]]:
    """Short recordings, joined in mono with fades so that the joins are no splices."""
    parts: list[Audio] = []
    reel_rate = 0
    for path in paths:
        audio, rate = decoded(path)
        if len(audio) < rate // 10:
            continue
        reel_rate = reel_rate or max(rate, LOWEST_RATE)
        parts.append(faded(resampled(audio[:, :1], rate, reel_rate), reel_rate // 100))
        if sum(map(len, parts)) > REEL_S * reel_rate:
            yield np.concatenate(parts), reel_rate
            parts, reel_rate = [], 0
    if parts:
        yield np.concatenate(parts), reel_rate


def recordings(kind: str, paths: list[Path]) -> Iterator[tuple[Audio, int]]:
    if kind == "music":
        return (decoded(path) for path in paths if path.stat().st_size > LEAST_TRACK_BYTES)
    return map(decoded, paths) if kind in ("tracker", "drums") else reels(paths)


def gather(use: str, target: Path, packages: Path) -> None:
    for kind, names, patterns in SOURCES[use]:
        (target / kind).mkdir(parents=True, exist_ok=True)
        for package in names.split():
            paths = unpacked(package, patterns, packages)
            for index, (audio, rate) in enumerate(recordings(kind, paths)):
                audio = audio / max(1, np.abs(audio).max(initial=0))
                soundfile.write(target / kind / f"{package}-{index}.wav", audio, rate, "PCM_16")
    (target / "synthesis").mkdir(exist_ok=True)
    for index, (command, text) in enumerate(VOICES[use]):
        words = command.format(text=f"/usr/share/common-licenses/{text}").split()
        subprocess.run([*words, target / "synthesis" / f"voice-{index}.wav"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    (folder / "packages").mkdir(parents=True, exist_ok=True)
    for use in SOURCES:
        gather(use, folder / use, folder / "packages")


if __name__ == "__main__":
    main()
