"""Runs clips through the detector's proposals, and labels each against the damage that was done."""

import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from clips import Clip
from damage import Gap
from numpy.random import Generator
from numpy.typing import NDArray
from sound import single

# How far the detector sees at Lookaheads from 5 ms up; 0 is a file seen whole.
SIGHTS_MS = (1, 3, 6, 12, 12, 16, 30, 64, 64, 150, 350, 350, 350, 0, 0, 0, 0, 0, 0, 0)
# What the trees take an unknown feature for.
UNKNOWN = -1000
# Of a clip's damage, at most so many proposals count, so that dense damage does not rule.
MOST_POSITIVES = 40
# The same for what is none, which a synthetic sound can offer by the thousand.
MOST_NEGATIVES = 500
# Blurred damage under this level, in dB of the recording's, is as good as a pause.
FAINTEST_DB = -29
# Blurred edges are aimed so many ms wide, since too little costs more than too much.
SAFETY_MS = 1.3

Table = NDArray[np.float32]


@dataclass
class Examples:
    names: list[str]
    features: Table
    is_damage: NDArray[np.bool_]
    # The ms by which the damage starts before the proposal and ends after it; NaN if unknown.
    margins: Table


def label(
    clip: Clip, gaps: list[Gap], start: int, end: int, seen: int
) -> tuple[bool | None, float, float]:
    """Whether a proposal is damage, or None if it is neither right nor wrong; and its margins."""
    ms, is_open = clip.rate / 1000, end < 0
    end = seen if is_open else end
    reach = max(4, 0.3 * ms)
    met = [gap for gap in gaps if gap.start - reach <= end and start <= gap.end + reach]
    if not met:
        is_near = any(gap.start - 3 * ms <= start and end <= gap.end + 3 * ms for gap in gaps)
        return None if is_near else False, np.nan, np.nan
    overlaps = [max(0, min(end, gap.end) - max(start, gap.start)) for gap in met]
    main, is_vague = met[int(np.argmax(overlaps))], clip.is_blurred or met[0].is_soft
    spill = (end - start - sum(overlaps)) / ms
    length = (min(main.end, end) if is_open else main.end) - main.start
    if spill > (8 if is_vague else 3) or (spill > 1.5 and max(overlaps) < (end - start) / 4):
        return False, np.nan, np.nan
    is_part = max(overlaps) < 0.4 * length and length > reach
    if is_part and 0 < end - start < ms / 4 and main.start < start and end < main.end:
        return False, np.nan, np.nan
    if spill > (6 if is_vague else 1.5) or is_part or (is_vague and main.loudness < FAINTEST_DB):
        return None, np.nan, np.nan
    if sum(overlap > 0.5 * ms for overlap in overlaps) > 1 or length == 0:
        return True, np.nan, np.nan
    before, after = (start - main.start) / ms, np.nan if is_open else (main.end - end) / ms
    safety = SAFETY_MS * is_vague * min(1, length / (10 * ms))
    return True, before + safety * (before != 0), after + safety * (after != 0)


def labelled(clip: Clip, rows: Table, sight: int, random: Generator) -> tuple[Table, Table]:
    """The rows that count, and for each its label and margins."""
    labels = np.tile(single([0, np.nan, np.nan]), (len(rows), 1))
    by_channel = [
        [gap for gap in clip.gaps if gap.channel == channel]
        for channel in range(clip.audio.shape[1])
    ]
    for index, (channel, start, end) in enumerate(
        rows[:, :3].astype(int).tolist() if clip.gaps else []
    ):
        is_damage, before, after = label(clip, by_channel[channel], start, end, start + sight)
        labels[index] = np.nan if is_damage is None else is_damage, before, after
    for value, most in (
        (1, MOST_POSITIVES),
        (0, MOST_NEGATIVES),
    ):
        labels[random.permutation(np.flatnonzero(labels[:, 0] == value))[most:], 0] = np.nan
    counts = ~np.isnan(labels[:, 0])
    return rows[counts], labels[counts]


def gather(clips: Iterable[Clip], tool: Path) -> Examples:
    tables, names = [], []
    with subprocess.Popen([tool], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        for index, clip in enumerate(clips):
            random = np.random.default_rng(index)
            sight = round(random.choice(SIGHTS_MS) * clip.rate / 1000)
            header = single([clip.rate, clip.audio.shape[1], len(clip.audio), sight])
            process.stdin.write(header.tobytes() + clip.audio.T.astype(np.float32).tobytes())
            process.stdin.flush()
            count, *listed = process.stdout.readline().decode().split()
            if listed:
                names, width = listed, 3 + len(listed)
                rows = np.frombuffer(process.stdout.read(4 * int(count) * width), np.float32)
                rows, labels = labelled(clip, rows.reshape(-1, width), sight, random)
                tables.append(np.hstack([labels, rows[:, 3:]]))
    table = np.vstack(tables)
    features = np.nan_to_num(table[:, 3:], copy=False, nan=UNKNOWN, neginf=UNKNOWN, posinf=-UNKNOWN)
    return Examples(names, features, table[:, 0] == 1, table[:, 1:3])
