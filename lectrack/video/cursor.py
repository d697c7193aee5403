"""One decoder that works through a plan, and can go on from where it stopped."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np

from lectrack.geometry import Flags
from lectrack.video.container import MAX_PIXELS, open_source
from lectrack.video.feed import Feed
from lectrack.video.plan import Plan
from lectrack.video.table import FrameTable

THREADS = min((os.cpu_count() or 1) + 1, 6)
"""Each holds frames in memory, and more than this gain little."""
ROUGH_ROWS = 720
"""From this size up, scaling down hides the lack of deblocking."""
SMEAR_S = 10.0
"""Damage spreads to the next key frame, but is taken to have faded after this long."""

Decoded = tuple[int, av.VideoFrame | None]
"""A frame's index and its picture, which damage may have taken."""


class Cursor:
    def __init__(self, path: Path, table: FrameTable, damage: Flags, *, skimming: bool) -> None:
        self.skimming = skimming
        self._table, self._damage = table, damage
        self._feed = Feed(path, table)
        # The feed may reopen its file, so the decoder comes from a source of its own.
        self._source = open_source(path)
        self._codec = self._source.stream.codec_context
        self._codec.thread_type, self._codec.thread_count = "AUTO", THREADS
        rough = skimming and min(self._codec.width, self._codec.height) >= ROUGH_ROWS
        self._codec.options = {
            "max_pixels": str(MAX_PIXELS),
            "skip_loop_filter": "all" if rough else "default",
        }
        self._codec.open()
        self._plan: Plan | None = None
        self._decoded: Iterator[Decoded] = iter(())
        self._start = self._reached = 0

    def can_continue(self, plan: Plan, frame: int) -> bool:
        """Whether going on reaches the frame at no more cost than starting afresh."""
        if plan is not self._plan or frame <= self._reached:
            return False
        same_group = frame < self._table.next_keyframe(self._reached)
        return same_group or not plan.between(self._reached + 1, frame)

    def read(self, plan: Plan, frames: Sequence[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """These consecutive frames of the plan, less the damaged ones."""
        self._start = frames[0]
        if not self.can_continue(plan, frames[0]):
            self._plan, self._decoded, self._reached = plan, self._follow(plan), frames[0] - 1
        for index, picture in self._decoded:
            self._reached = index
            if index < frames[0]:
                continue
            if picture is None:
                self._damage[index] = True
            else:
                yield index, picture
            if index >= frames[-1]:
                return

    def close(self) -> None:
        self._decoded = iter(())
        self._feed.close()
        self._source.container.close()

    def _follow(self, plan: Plan) -> Iterator[Decoded]:
        """Each wanted frame from the start on, exactly once and in order."""
        entry = int(self._table.entry(self._start))
        wanted = iter(plan.between(self._start, len(self._table.times)))
        due = next(wanted, None)
        for first, last in plan.runs[np.searchsorted(plan.runs[:, 1], entry) :]:
            for index, picture in self._decode(plan, max(int(first), entry), int(last)):
                while due is not None and due <= index:
                    yield due, picture if due == index else None
                    due = next(wanted, None)
        if due is not None:
            yield due, None
            yield from ((index, None) for index in wanted)

    def _decode(self, plan: Plan, first: int, last: int) -> Iterator[Decoded]:
        """Whatever comes of a run of packets. Frames built on a broken one come without picture."""
        table = self._table
        self._codec.flush_buffers()
        awaited: deque[int] = deque()
        failed, smeared = False, range(0)
        for number in range(first, last + 2):
            packet = self._feed.packet(number) if number <= last else None
            if packet is not None:
                index = int(table.frame_of[number])
                if index >= 0 and table.anchors[index]:
                    awaited.append(index)
                self._prepare(packet, number, plan)
            elif number <= last:
                continue
            try:
                pictures = self._codec.decode(packet)
            except av.FFmpegError:
                failed = True
                continue
            for picture in pictures:
                index = -1 if picture.pts is None else int(table.frame_of[picture.pts])
                while awaited and awaited[0] <= index:
                    anchor = awaited.popleft()
                    if picture.is_corrupt if anchor == index else failed:
                        smeared = self._smear(anchor)
                yield index, None if picture.is_corrupt or index in smeared else picture

    def _prepare(self, packet: "av.Packet[Any]", number: int, plan: Plan) -> None:
        """Label the packet so that its frame can be told, and skip it if nothing needs it."""
        index = int(self._table.frame_of[number])
        needed = index < 0 or (index >= self._start and plan.between(index, index + 1))
        self._codec.skip_frame = "DEFAULT" if needed else "NONREF"
        packet.pts, packet.dts = number, None

    def _smear(self, frame: int) -> range:
        times = self._table.times
        faded = int(np.searchsorted(times, times[frame] + SMEAR_S))
        stop = min(self._table.next_keyframe(frame), faded)
        self._damage[frame:stop] = True
        return range(frame, stop)
