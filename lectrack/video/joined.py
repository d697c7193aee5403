"""A recording in several files, read as one video."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Box, Floats, Image
from lectrack.trajectory import Origin, frame_durations
from lectrack.video.base import Frame, Video, VideoInfo
from lectrack.video.clock import TICK_S
from lectrack.video.container import check_length
from lectrack.video.footage import Part
from lectrack.video.planes import Planes
from lectrack.video.table import HOLE_S


@dataclass(frozen=True)
class _Placed:
    video: Video
    first: int
    start: float


@dataclass(frozen=True)
class _Frame:
    """A part's frame, numbered and timed as the whole is, and of the first part's shape."""

    index: int
    time: float
    frame: Frame
    whole: VideoInfo

    def rgb(self, width: int | None = None) -> Image:
        return self._shaped(self.frame.rgb(width or self.whole.width))

    def grey(self, width: int | None = None) -> Image:
        return self._shaped(self.frame.grey(width or self.whole.width))

    def planes(self, width: int | None = None) -> Planes:
        own = self.frame.planes(width or self.whole.width)
        size = self._size(own.size[0])
        return own if own.size == size else own.view(Box(0, 0, *own.size), size)

    def _shaped(self, image: Image) -> Image:
        size = self._size(image.shape[1])
        return image if len(image) == size[1] else np.asarray(cv2.resize(image, size))

    def _size(self, width: int) -> tuple[int, int]:
        return width, max(round(self.whole.height * width / self.whole.width), 1)


class JoinedVideo:
    """A gap between parts is one damaged frame that lasts through it.

    A part that cannot be read is left out: a recorder that crashed leaves one, and starts anew.
    """

    def __init__(self, parts: Sequence[Part], open_part: Callable[[Path], Video]) -> None:
        self._parts, self._gaps = list[_Placed](), list[int]()
        times, starts, faults = list[Floats](), list[float | None](), list[VideoError]()
        offset = end = 0.0
        for part in parts:
            try:
                video = open_part(part.path)
            except VideoError as error:
                faults.append(error)
                starts.append(None)
                continue
            own = video.info
            if not self._parts:
                offset = (part.start or 0) + own.origin.offset
            due = own.origin.offset + (end if part.start is None else part.start - offset)
            start = max(due, end) if self._parts else 0.0
            if start - end > HOLE_S:
                self._gaps.append(sum(map(len, times)))
                times.append(np.array([end]))
            self._parts.append(_Placed(video, sum(map(len, times)), start))
            times.append(start + own.times)
            starts.append(start)
            end = float(times[-1][-1] + max(frame_durations(own.times[-2:])[-1], TICK_S))
        if not self._parts:
            raise faults[0]
        first = self._parts[0].video.info
        self.info = VideoInfo(
            first.path,
            first.width,
            first.height,
            np.concatenate(times),
            np.concatenate([it.first + it.video.info.keyframes for it in self._parts]),
            self._parts[-1].video.info.partial or starts[-1] is None,
            Origin(stream=first.origin.stream, offset=offset, starts=tuple(starts)),
            frozenset(it.first + key for it in self._parts for key in it.video.info.quiet),
        )
        check_length(first.path, end, len(self.info.times))

    def frames(self, start: int = 0, stop: int | None = None) -> Iterator[Frame]:
        stop = len(self.info.times) if stop is None else stop
        return self._read(start, stop, lambda video, a, b: video.frames(a, b))

    def skim(self, start: int, stop: int, interval: float) -> Iterator[Frame]:
        return self._read(start, stop, lambda video, a, b: video.skim(a, b, interval))

    def damaged(self) -> list[tuple[int, int]]:
        own = [(it.first + a, it.first + b) for it in self._parts for a, b in it.video.damaged()]
        return sorted([*own, *((gap, gap + 1) for gap in self._gaps)])

    def close(self) -> None:
        for part in self._parts:
            part.video.close()

    def _read(
        self, start: int, stop: int, read: Callable[[Video, int, int], Iterator[Frame]]
    ) -> Iterator[Frame]:
        for part in self._parts:
            low, high = (
                max(start - part.first, 0),
                min(stop - part.first, len(part.video.info.times)),
            )
            for frame in read(part.video, low, high) if low < high else ():
                yield _Frame(part.first + frame.index, part.start + frame.time, frame, self.info)
