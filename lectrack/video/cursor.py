"""One decoder that works through a plan, and can go on from where it stopped."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import av
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Flags
from lectrack.video.container import MAX_PIXELS
from lectrack.video.feed import Feed
from lectrack.video.plan import Plan
from lectrack.video.table import FrameTable

THREADS = min((os.cpu_count() or 1) + 1, 6)
"""Each holds frames in memory, and more than this gain little."""
ROUGH_ROWS = 720
"""From this size up, scaling down hides the lack of deblocking."""

Decoded = tuple[int, av.VideoFrame | None]
"""A frame's index and its picture, which damage may have taken."""


class Cursor:
    def __init__(self, feed: Feed, table: FrameTable, damage: Flags, *, skimming: bool) -> None:
        self.skimming = skimming
        self._table, self._damage = table, damage
        self._lost = frozenset(chain.from_iterable(table.holes))
        self._feed = feed
        self._codec = self._feed.source.stream.cctx  # outlives the feed's reopening
        self._codec.thread_type, self._codec.thread_count = "AUTO", THREADS
        rough = skimming and min(self._codec.width, self._codec.height) >= ROUGH_ROWS
        self._codec.options = {
            "max_pixels": str(MAX_PIXELS),
            "skip_loop_filter": "all" if rough else "default",
        }
        self._plan: Plan | None = None
        self._decoded: Iterator[Decoded] = iter(())
        self._start = self._reached = 0
        try:
            self._codec.open()
        except av.FFmpegError as error:
            self.close()
            raise VideoError(f"{feed.path}: the header of its video stream is damaged") from error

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
        whole_from = table.keyframes[np.searchsorted(table.key_packets, first)]
        self._codec.flush_buffers()
        awaited: deque[int] = deque()
        failed, smeared, index = False, range(0), max(int(table.frame_of[first]), 0) - 1
        for number in chain(range(first, last + 1), [None]):
            try:
                pictures = self._codec.decode() if number is None else self._push(number, plan)
            except av.FFmpegError:
                pictures, failed = [], True
            fed = -1 if number is None else int(table.frame_of[number])
            if fed >= whole_from and table.anchors[fed] and fed not in islice(reversed(awaited), 1):
                awaited.append(fed)
            for picture in pictures:
                if table.counted and picture.dts is None and last < table.packet_of[-1]:
                    return  # drained in mid-file, before the frames that precede it were decoded
                index = self._index(picture, index)
                while awaited and awaited[0] <= index:
                    anchor = awaited.popleft()
                    if picture.is_corrupt if anchor == index else failed:
                        smeared = self._smear(anchor)
                spoilt = picture.is_corrupt or index in smeared or index in self._lost
                yield index, None if spoilt else picture
        for anchor in awaited if failed else ():
            self._smear(anchor)

    def _push(self, number: int, plan: Plan) -> list[av.VideoFrame]:
        """Decode a packet, labelled with its frame, unless no wanted frame needs it."""
        packet, index = self._feed.packet(number), int(self._table.frame_of[number])
        if packet is None or (plan.dropped is not None and index >= 0 and plan.dropped[index]):
            return []
        wanted = index >= self._start and plan.between(index, index + 1)
        needed = wanted or index < 0 or self._table.counted
        self._codec.skip_frame = "DEFAULT" if needed else "NONREF"
        packet.pts = packet.dts = index
        return self._codec.decode(packet)

    def _index(self, picture: av.VideoFrame, previous: int) -> int:
        if not self._table.counted:
            return -1 if picture.pts is None else picture.pts
        # A picture's `dts` is that of the packet that pushed it out, a fixed number of frames on.
        pushed = -1 if picture.dts is None else picture.dts - self._codec.reorder_depth
        return max(pushed, previous + 1)

    def _smear(self, frame: int) -> range:
        spoilt = self._table.smear(frame)
        self._damage[spoilt.start : spoilt.stop] = True
        return spoilt
