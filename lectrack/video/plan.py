"""Which frames a read wants, and which packets they need."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lectrack.geometry import Flags, Ints
from lectrack.video.table import FrameTable

SLACK = 0.25
"""How far a skim may stray from its interval, as a share of it, to reach a cheaper frame."""
ANCHOR_SLACK = 0.45
"""The same, where keeping to anchors spares the decoding of every other frame."""


@dataclass(frozen=True, eq=False)
class Plan:
    frames: Sequence[int]
    """The wanted frames, in order."""
    runs: Ints
    """Rows of first and last packet. What lies between two rows need not be decoded."""
    skimming: bool = False
    dropped: Flags | None = None
    """Frames that the decoder need not even see."""

    def between(self, start: int, stop: int) -> Sequence[int]:
        return self.frames[bisect_left(self.frames, start) : bisect_left(self.frames, stop)]


def every_frame(table: FrameTable) -> Plan:
    return Plan(range(len(table.times)), np.array([[0, len(table.frame_of) - 1]]))


def these_frames(table: FrameTable, frames: Sequence[int]) -> Plan:
    wanted = np.asarray(frames)
    firsts, lasts = table.entry(wanted), np.maximum.accumulate(table.packet_of[wanted])
    starts = np.append(True, firsts[1:] > lasts[:-1] + 1)
    return Plan(wanted.data, np.column_stack([firsts[starts], lasts[np.roll(starts, -1)]]))


def skim_plan(table: FrameTable, interval: float, *, anchors_suffice: bool = False) -> Plan:
    """If anchors are built on anchors alone, a group with enough of them needs nothing else."""
    frames = _spaced_frames(table, interval, anchors_suffice)
    plan = replace(these_frames(table, frames), skimming=True)
    if not anchors_suffice:
        return plan
    group = np.searchsorted(table.keyframes, np.arange(len(table.times)), "right")
    between_anchors = np.asarray(frames)[~table.anchors[frames]]
    return replace(plan, dropped=~table.anchors & ~np.isin(group, group[between_anchors]))


def _spaced_frames(table: FrameTable, interval: float, to_anchors: bool) -> list[int]:
    """Frames about `interval` apart: key frames if possible, else those that others build on."""
    reordered = np.append(np.diff(table.frame_of) < 0, False)[table.packet_of]
    keys, anchors = table.keyframes.data, np.flatnonzero(table.anchors).data
    times, referenced = table.times.data, np.flatnonzero(table.anchors | reordered).data

    def after(share: float) -> int:
        return bisect_left(times, times[last] + interval * share - 1e-6, last + 1)

    chosen = [last := 0]
    while (due := after(1)) < len(times):
        late = after(1 + SLACK + 1e-4)
        last = (
            _nearest(keys, last + 1, due, late)
            or (to_anchors and _nearest(anchors, last + 1, due, after(1 + ANCHOR_SLACK)))
            or _nearest(referenced, after(1 - SLACK), due, late)
            or (due if due < late else max(due - 1, last + 1))
        )
        chosen.append(last)
    return chosen


def _nearest(frames: Sequence[int], start: int, due: int, stop: int) -> int:
    """The frame from `start` to `stop` that is nearest to `due`, the later of two; 0 if none."""
    at = bisect_left(frames, due)
    near = [frame for frame in frames[max(at - 1, 0) : at + 1] if start <= frame < stop]
    return min(reversed(near), key=lambda frame: abs(frame - due), default=0)
