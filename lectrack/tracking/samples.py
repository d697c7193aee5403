"""The frames that the method looks at, decoded ahead on a thread and grouped into windows."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from lectrack.geometry import Floats, Image
from lectrack.tracking.appearance import relit
from lectrack.video.base import Frame, Video
from lectrack.video.cuts import Change, compare, thumbnail

SAMPLE_SECONDS = 0.2
GREY_WIDTH = 480
COLOUR_WIDTH = 960
READ_AHEAD_PIXELS = 50e6
"""How much the decoder may have ready: 24 frames of 1080p."""
SWIFT_PAN = 0.04
"""In frame widths from one sample to the next."""
STILL_PIXELS = 3
"""A thumbnail with no more changed pixels than this is the same picture."""


@dataclass(eq=False)
class Sample:
    frame: Frame
    grey: Image
    thumbnail: Floats
    change: Change
    """From the sample before it in its window."""

    @classmethod
    def of(cls, frame: Frame) -> "Sample":
        grey = frame.grey(GREY_WIDTH)
        small = thumbnail(grey)
        return cls(frame, grey, small, Change(False, False, np.zeros(2), small < 0))

    @cached_property
    def rgb(self) -> Image:
        """Relit, for the networks."""
        return colour(self.frame)

    @property
    def still(self) -> bool:
        change = self.change
        moved = change.cut or change.panning
        return not moved and int(change.changed.sum()) <= STILL_PIXELS


def colour(frame: Frame) -> Image:
    return relit(frame.rgb(COLOUR_WIDTH))


def frame_alone(video: Video, index: int) -> Frame | None:
    """None if the frame is damaged."""
    frames = list(video.frames(index, index + 1))
    return frames[0] if frames else None


def sample_at(video: Video, index: int) -> Sample | None:
    frame = frame_alone(video, index)
    return Sample.of(frame) if frame else None


Window = list[Sample]
"""Samples in order. People were detected on the first, and will be on the last."""


class Sampler:
    """Reads a video from frame `start`, which is 0 or the end of an earlier window."""

    def __init__(self, video: Video, start: int) -> None:
        self._video, info = video, video.info
        frames = video.skim(start, len(info.times), SAMPLE_SECONDS)
        self._samples: Iterator[Sample] = map(Sample.of, frames)
        self._reader = ThreadPoolExecutor(1, "lectrack-decode")
        self._ahead: deque[Future[Sample | None]] = deque()
        for _ in range(min(max(round(READ_AHEAD_PIXELS / (info.width * info.height)), 2), 32)):
            self._read_one_more()
        self.anchor = self._next()
        """Where the next window starts."""

    def window(self, full: Callable[[Window], bool], closely: bool) -> Window:
        """From the anchor up to a cut, the end, or the sample that makes it `full`.

        Of a stretch in which nothing changes only the two ends are kept. With `closely`, a swift
        pan gets further samples. At the end of the video the window is the anchor alone.
        """
        if self.anchor is None:
            return []
        window, resting = [self.anchor], False
        while sample := self._next():
            # Comparing with the start of a still stretch lets a slow drift add up.
            sample.change = compare(window[-2 if resting else -1].thumbnail, sample.thumbnail)
            if self._damage_between(window[-1].frame, sample.frame):
                sample.change = replace(sample.change, cut=True)
            elif closely and (sample.change.cut or np.hypot(*sample.change.shift) > SWIFT_PAN):
                window += self._through_pan(window[-1], sample)
            elif resting and sample.still:
                window.pop()
            resting = sample.still
            window.append(sample)
            if sample.change.cut or full(window):
                break
        self.anchor = window[-1]
        return window

    def _through_pan(self, before: Sample, after: Sample) -> list[Sample]:
        """The samples in between, if they show the camera moving, even where it seemed to cut."""
        frames = list(self._video.frames(before.frame.index + 1, after.frame.index))
        between = [Sample.of(frame) for frame in frames[1::2]]
        changes = [
            compare(a.thumbnail, b.thumbnail) for a, b in pairwise([before, *between, after])
        ]
        if any(change.cut for change in changes) or not any(change.panning for change in changes):
            return []
        for sample, change in zip([*between, after], changes, strict=True):
            sample.change = change
        return between

    def close(self) -> None:
        self._reader.shutdown(cancel_futures=True)
        self._samples = iter(())

    def _damage_between(self, before: Frame, after: Frame) -> bool:
        return after.time - before.time > 1.5 * SAMPLE_SECONDS and any(
            before.index < start < after.index for start, _ in self._video.damaged()
        )

    def _next(self) -> Sample | None:
        self._read_one_more()
        return self._ahead.popleft().result()

    def _read_one_more(self) -> None:
        self._ahead.append(self._reader.submit(lambda: next(self._samples, None)))
