"""Decodes samples ahead on a thread, finds the cuts, and hands the samples over in windows."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import pairwise

import cv2
import numpy as np

from lectrack.errors import VideoError
from lectrack.geometry import Box, Floats
from lectrack.tracking.arrays import Array
from lectrack.tracking.shots.panes import FLAT_LEVELS, find_pane, shows_graphics, whole_frame
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, Sample, samples_from
from lectrack.tracking.shots.timeline import Cut, Layout, Pause, Timeline
from lectrack.video.base import Video
from lectrack.video.changes import NOISE_LEVELS, compare, continues, part_of

WINDOW_SAMPLES = 16
"""A window ends after this many samples in which something moved, or thrice as many in all."""
READ_AHEAD_PIXELS = 50e6
"""How much the decoder may have ready: 24 frames of 1080p."""
CUT_SHARE = 0.15
"""The least share of the pane that a cut changes, and a dissolve's greatest misfit to a blend."""


@dataclass
class Memory:
    """What the reader carries from one window to the next."""

    pane: Box
    activity: Array
    """How often each pixel of the thumbnail has changed of late."""
    settled: Array
    """The thumbnail before a dissolve, if one is under way."""

    @classmethod
    def at(cls, sample: Sample) -> Memory:
        return cls(whole_frame(sample.grey), np.zeros_like(sample.thumbnail), sample.thumbnail)

    @property
    def live(self) -> np.ndarray:
        """A new slide changes a pixel once, and a person again and again."""
        return self.activity > 2


@dataclass
class Window:
    """Samples in order, from the last of the window before. Only the last can follow a cut."""

    samples: list[Sample]
    layouts: list[Layout]
    memory: Memory
    """As it stands after the last sample."""
    pauses: list[Pause] = field(default_factory=list)

    @property
    def opens_a_shot(self) -> bool:
        """Whether the last sample is the video's first, or follows a cut."""
        return len(self.samples) == 1 or bool(self.samples[-1].change.cut)

    def add_to(self, timeline: Timeline) -> None:
        for before, after in pairwise(self.samples):
            step = before.frame.index, after.frame.index
            if after.change.cut:
                timeline.cuts.append(Cut(*step, after.change.cut))
            elif after.change.panning:
                timeline.pans.append(step)
        for layout in self.layouts:
            if not timeline.layouts or timeline.layouts[-1][1:] != layout[1:]:
                timeline.layouts.append(layout)
        for pause in self.pauses:
            if timeline.pauses and (open_ := timeline.pauses[-1]).last == pause.first:
                totals = open_.steps + pause.steps, open_.repeats + pause.repeats
                timeline.pauses[-1] = Pause(open_.first, pause.last, *totals)
            elif timeline.pauses and timeline.pauses[-1].steps < WINDOW_SAMPLES:
                timeline.pauses[-1] = pause
            else:
                timeline.pauses.append(pause)
        timeline.last = self.samples[-1].frame.index
        if len(self.samples) == 1:
            timeline.first = timeline.last
        if len(timeline.views) <= len(timeline.cuts):
            view = cv2.resize(self.samples[-1].thumbnail, (16, 9), interpolation=cv2.INTER_AREA)
            lighter = np.asarray(view, np.float16).ravel() > np.median(view)
            timeline.views.append(np.where(lighter, 1, -1).astype(np.float16))


class WindowReader:
    """Reads from the start, or from the last frame and the memory of an earlier window."""

    def __init__(self, video: Video, start: int = 0, memory: Memory | None = None) -> None:
        self._video, info = video, video.info
        self._samples: Iterator[Sample] = samples_from(video, start)
        self._decoder = ThreadPoolExecutor(1, "lectrack-decode")
        self._ahead: deque[Future[Sample | None]] = deque()
        self.capacity = min(max(round(READ_AHEAD_PIXELS / (info.width * info.height)), 2), 48)
        """How many samples may be held in memory at once."""
        for _ in range(self.capacity):
            self._read_one_more()
        if (first := self._next()) is None:
            self.close()
            raise VideoError(f"{info.path}: its frames cannot be decoded")
        self.last, self._opening = first, memory is None
        self._memory = memory or Memory.at(first)

    def read(self) -> Window | None:
        """The next window, or None at the end. The very first holds one sample.

        Of a stretch in which nothing changes only the two ends are kept.
        """
        samples, pauses = [self.last], list[Pause]()
        for _ in range(0 if self._opening else 3 * WINDOW_SAMPLES):
            if (sample := self._next()) is None:
                break
            # Comparing with the start of a still stretch lets a slow drift add up.
            resting = len(samples) > 1 and samples[-1].still
            between = self._judge(samples[-2 if resting else -1], sample)
            pauses += self._pause(self.last, sample)
            if resting and sample.still:
                samples.pop()
            samples += [*between, sample]
            self.last = sample
            if sample.change.cut or len(samples) > WINDOW_SAMPLES:
                break
        if len(samples) == 1 and not self._opening:
            return None
        self._opening = False
        return Window(samples, self._layouts(samples), self._memory, pauses)

    def close(self) -> None:
        self._decoder.shutdown(cancel_futures=True)
        self._samples = iter(())

    def _judge(self, before: Sample, after: Sample) -> list[Sample]:
        """Set a sample's change. A swift pan gives further samples to go before it."""
        memory, last, between = self._memory, self.last, list[Sample]()
        after.change = compare(before.thumbnail, after.thumbnail, memory.pane)
        cut = self._damage_between(last, after)
        blending = _blend(memory.settled, before.thumbnail, after.thumbnail)
        if not cut and self._broken(before.thumbnail, after.thumbnail):
            frames = self._video.frames(last.frame.index + 1, after.frame.index)
            every = [last, *map(Sample.of, frames), after]
            cut = self._cut_among(every)
            between = [] if cut else every[2:-1:2]
            for a, b in pairwise([before, *between, after] if between else ()):
                b.change = compare(a.thumbnail, b.thumbnail, memory.pane)
        elif not cut and blending and self._broken(memory.settled, after.thumbnail):
            cut = last.frame.index + 1
        after.change = replace(after.change, cut=cut)
        if not after.still and not cut:
            activity = (1 - 1 / WINDOW_SAMPLES) * memory.activity + after.change.changed
            settled = memory.settled if blending else before.thumbnail
            self._memory = Memory(memory.pane, activity.astype(np.float32), settled)
        return between

    def _cut_among(self, every: list[Sample]) -> int | None:
        """Among consecutive frames whose ends do not match. A swift pan has none."""
        for before, after in pairwise(every):
            if self._broken(before.thumbnail, after.thumbnail):
                return after.frame.index
        first, middle, last = every[0], every[len(every) // 2], every[-1]
        return (
            middle.frame.index
            if _blend(first.thumbnail, middle.thumbnail, last.thumbnail)
            else None
        )

    def _broken(self, before: Floats, after: Floats) -> bool:
        """Whether neither the pane nor the part in which people move carries on."""
        pane = self._memory.pane
        if part_of(np.abs(before - after) > NOISE_LEVELS, pane).mean() < CUT_SHARE:
            return False
        live = cv2.dilate(self._memory.live.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        return not continues(before, after, pane, live)

    def _pause(self, before: Sample, after: Sample) -> list[Pause]:
        pane, change = self._memory.pane, after.change
        if change.cut or change.panning:
            return []
        difference = part_of(np.abs(after.thumbnail - before.thumbnail), pane).max()
        if difference > NOISE_LEVELS:
            return []
        return [Pause(before.frame.index, after.frame.index, 1, int(difference <= FLAT_LEVELS))]

    def _layouts(self, samples: list[Sample]) -> list[Layout]:
        """Of the shot that the window lies in and, after a cut, of the next."""
        first, last, memory = samples[0], samples[-1], self._memory
        cut = len(samples) > 1 and last.change.cut
        end = samples[-2 if cut else -1]
        pane = find_pane(end.grey, end.shaded, memory.live, memory.pane)
        layouts = [Layout(first.frame.index, pane, shows_graphics(end.shaded, pane))]
        if cut:
            memory = Memory.at(last)
            pane = find_pane(last.grey, last.shaded, memory.live, pane)
            layouts.append(Layout(last.frame.index, pane, shows_graphics(last.shaded, pane)))
        self._memory = replace(memory, pane=pane)
        return layouts

    def _damage_between(self, before: Sample, after: Sample) -> int | None:
        if after.frame.time - before.frame.time <= 1.5 * SAMPLE_SECONDS:
            return None
        starts = (start for start, _ in self._video.damaged())
        return next((at for at in starts if before.frame.index < at < after.frame.index), None)

    def _next(self) -> Sample | None:
        self._read_one_more()
        return self._ahead.popleft().result()

    def _read_one_more(self) -> None:
        self._ahead.append(self._decoder.submit(lambda: next(self._samples, None)))


def _blend(first: Floats, middle: Floats, last: Floats) -> bool:
    """Whether the middle picture is a mixture of the other two, and plainly neither."""
    whole, part = (last - first).ravel(), (middle - first).ravel()
    energy = float(whole @ whole) + 1
    share = float(whole @ part) / energy
    misfit = float(np.square(part - share * whole).sum()) / energy
    return misfit < CUT_SHARE * share * (1 - share)
