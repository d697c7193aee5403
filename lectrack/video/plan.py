"""Which frames a read wants, and which packets they need."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Ints
from lectrack.video.table import FrameTable

SLACK = 0.25
"""How far a skim may stray from its interval, as a share of it, to reach a cheaper frame."""


@dataclass(frozen=True, eq=False)
class Plan:
    frames: Sequence[int]
    """The wanted frames, in order."""
    runs: Ints
    """Rows of first and last packet. What lies between two rows need not be decoded."""
    skimming: bool = False

    def between(self, start: int, stop: int) -> Sequence[int]:
        return self.frames[bisect_left(self.frames, start) : bisect_left(self.frames, stop)]


def every_frame(table: FrameTable) -> Plan:
    return Plan(range(len(table.times)), np.array([[0, len(table.frame_of) - 1]]))


def these_frames(table: FrameTable, frames: Sequence[int], *, skimming: bool = False) -> Plan:
    wanted = np.asarray(frames)
    firsts, lasts = table.entry(wanted), np.maximum.accumulate(table.packet_of[wanted])
    starts = np.append(True, firsts[1:] > lasts[:-1] + 1)
    runs = np.column_stack([firsts[starts], lasts[np.roll(starts, -1)]])
    return Plan(wanted.data, runs, skimming)


def spaced_frames(table: FrameTable, interval: float) -> list[int]:
    """Frames about `interval` apart: key frames if possible, else those that others build on."""
    reordered = np.append(np.diff(table.frame_of) < 0, False)[table.packet_of]
    times = table.times.data
    keys, referenced = table.keyframes.data, np.flatnonzero(table.anchors | reordered).data
    chosen, count = [0], len(times)
    while (last := chosen[-1]) < count - 1:
        now = times[last]
        early = max(bisect_left(times, now + interval * (1 - SLACK), last), last + 1)
        due = max(bisect_left(times, now + interval - 1e-6, last), last + 1)
        late = bisect_right(times, now + interval * (1 + SLACK), last)
        if due == count:
            break
        chosen.append(
            _nearest(keys, last + 1, due, late)
            or _nearest(referenced, early, due, late)
            or (due if due < late else max(due - 1, last + 1))
        )
    return chosen


def _nearest(frames: Sequence[int], start: int, due: int, stop: int) -> int | None:
    at = bisect_left(frames, due)
    near = [frame for frame in frames[max(at - 1, 0) : at + 1] if start <= frame < stop]
    return min(near, key=lambda frame: abs(frame - due), default=None)
