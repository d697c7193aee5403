"""The default decoder."""

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from threading import RLock

import av
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import runs
from lectrack.trajectory import Origin
from lectrack.video.anchors import anchors_suffice
from lectrack.video.base import Frame, VideoInfo
from lectrack.video.container import check_size, open_source, sound_start, sound_track
from lectrack.video.cursor import Cursor
from lectrack.video.feed import Feed
from lectrack.video.picture import Display, Picture
from lectrack.video.plan import Plan, every_frame, skim_plan, these_frames
from lectrack.video.table import read_table

IDLE_CURSORS = 3
"""Decoders kept between reads, so that a read can go on where an earlier one stopped."""
TRIAL_WORTH_PIXELS = 3e9
"""From about a minute of 1080p, a trial of cheaper skimming costs less than it can save."""
LEADS_S = (0.1, 3600.0)
"""Sound starts before the picture by this much. Less is a codec's delay, and more another clock."""


class PyAVVideo:
    def __init__(self, path: Path, stream: int | None = None, skim_on_card: bool = False) -> None:
        self._path, self._skim_on_card = path, skim_on_card
        source = open_source(path, stream)
        with closing(source.container):
            self.table = table = read_table(path, source)
            pixel_aspect = source.stream.sample_aspect_ratio
            sound = sound_track(source.container)
            lead = -table.clocks[0].shift - sound_start(sound) if sound else 0.0
        self._damage = np.zeros(len(table.times), bool)
        for hole in table.holes:
            self._damage[hole.start : hole.stop] = True
        self._exact = every_frame(table)
        self._skims: dict[float, Plan] = {}
        self._idle: list[Cursor] = []
        self._lock, self._closed = RLock(), False
        first = next(filter(None, map(self._keyframe, table.keyframes.tolist())), None)
        if first is None:
            self.close()
            raise VideoError(f"{path}: none of its frames can be decoded")
        self._display = Display.of(first, pixel_aspect)
        width, height = self._display.width, self._display.height
        check_size(path, width, height)
        self.info = VideoInfo(
            path,
            width,
            height,
            table.times,
            table.keyframes,
            table.packets.partial,
            Origin(stream=stream, offset=round(lead, 3) if LEADS_S[0] < lead < LEADS_S[1] else 0.0),
            table.quiet_keyframes(),
        )

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        table = self.table
        if stop == start + 1 and table.next_keyframe(start - 1) == start < len(table.times):
            return self._pictures(these_frames(table, [start]), start, stop)
        return self._pictures(self._exact, start, len(table.times) if stop is None else stop)

    def skim(self, start: int, stop: int, interval: float) -> Iterator[Frame]:
        if interval not in self._skims:
            enough = self._anchors_suffice
            self._skims[interval] = skim_plan(self.table, interval, anchors_suffice=enough)
        return self._pictures(self._skims[interval], start, stop)

    def stored_size(self, key: int) -> tuple[int, int] | None:
        """The size at which a key frame is coded; None if it is damaged."""
        frame = self._keyframe(key)
        return (frame.width, frame.height) if frame else None

    def damaged(self) -> list[tuple[int, int]]:
        return runs(self._damage)

    def close(self) -> None:
        self._closed = True
        self._trim()

    @cached_property
    def _anchors_suffice(self) -> bool:
        pixels = self.info.width * self.info.height * len(self.info.times)
        return pixels >= TRIAL_WORTH_PIXELS and anchors_suffice(self._path, self.table)

    def _keyframe(self, key: int) -> av.VideoFrame | None:
        return dict(self._read(these_frames(self.table, [key]), key, key + 1)).get(key)

    def _pictures(self, plan: Plan, start: int, stop: int) -> Iterator[Frame]:
        for index, frame in self._read(plan, start, stop):
            yield Picture(index, float(self.table.times[index]), frame, self._display)

    def _read(self, plan: Plan, start: int, stop: int) -> Iterator[tuple[int, av.VideoFrame]]:
        frames = plan.between(start, stop)
        if not frames:
            return
        with self._lock:
            cursor = self._take_cursor(plan, frames[0])
        try:
            yield from cursor.read(plan, frames)
        finally:
            self._idle.append(cursor)
            self._trim()

    def _trim(self) -> None:
        with self._lock:
            while len(self._idle) > (0 if self._closed else IDLE_CURSORS):
                self._idle.pop(0).close()

    def _take_cursor(self, plan: Plan, frame: int) -> Cursor:
        """One that can go on to the frame, or else one that was last used for the same purpose."""
        fit = [cursor for cursor in self._idle if cursor.can_continue(plan, frame)]
        fit = fit or [cursor for cursor in self._idle if cursor.skimming == plan.skimming]
        if not fit:
            feed = Feed(self._path, self.table, on_card=self._skim_on_card and plan.skimming)
            return Cursor(feed, self.table, self._damage, skimming=plan.skimming)
        self._idle.remove(fit[-1])
        return fit[-1]
