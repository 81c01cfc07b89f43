#!/usr/bin/env python3
"""Counts what `lacuna detect` finds in the clean audio of FOLDER/measure, by kind of audio.

`recordings.py` fills that folder, and the detector learned from none of it.
"""

import argparse
import csv
import subprocess
import tempfile
from pathlib import Path

import soundfile

# Detections closer than this, in any channels, are one alarm.
SAME_ALARM_S = 0.05


def alarms(lacuna: Path, recording: Path, options: list[str]) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        marks = Path(folder) / "marks.csv"
        subprocess.run([lacuna, "detect", recording, "-o", marks, "--quiet", *options], check=True)
        with marks.open(newline="") as file:
            gaps = sorted(csv.DictReader(file), key=lambda gap: int(gap["start_sample"]))
    reach, found, end = SAME_ALARM_S * soundfile.info(recording).samplerate, [], float("-inf")
    for gap in gaps:
        if int(gap["start_sample"]) > end + reach:
            found.append(gap)
        end = max(end, int(gap["end_sample"]))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lacuna", type=Path, default="target/release/lacuna")
    parser.add_argument("--list", action="store_true", help="print each alarm, to look at it")
    arguments, options = parser.parse_known_args()
    for kind in sorted((arguments.folder / "measure").iterdir()):
        hours, count = 0.0, 0
        for recording in sorted(kind.glob("*.wav")):
            found = alarms(arguments.lacuna.resolve(), recording, options)
            hours, count = hours + soundfile.info(recording).duration / 3600, count + len(found)
            for gap in found if arguments.list else []:
                print(recording, *gap.values(), sep=",")
        print(f"{kind.name}: {count} in {hours:.2f} h, {count / hours:.1f} an hour")


if __name__ == "__main__":
    main()
