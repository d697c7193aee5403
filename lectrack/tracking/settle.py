"""From the teacher's pieces to a box or a reason on every frame."""

from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Box, Floats
from lectrack.guidance import Guidance
from lectrack.tracking.boundary import at_boundary, cut_off
from lectrack.tracking.identity import Choice
from lectrack.tracking.linker import COAST_SECONDS
from lectrack.tracking.samples import SAMPLE_SECONDS
from lectrack.tracking.tracklet import Point
from lectrack.trajectory import State, Trajectory, frame_at
from lectrack.video.base import Video
from lectrack.video.cuts import sharpest_change

EDGE_GAP_SECONDS = 0.5
"""Somebody half out of the frame who goes unseen for longer than this has left it."""
LAST_SLIVER = 0.5
"""A leaving box is carried on until this share of what was last detected is left."""


@dataclass
class Timeline:
    """What the camera did. Each pair is two samples in a row."""

    cuts: list[tuple[int, int]] = field(default_factory=list)
    pans: list[tuple[int, int]] = field(default_factory=list)
    damaged: list[tuple[int, int]] = field(default_factory=list)
    """Frames, start and stop."""
    first: int = 0
    last: int = 0
    """The first and the latest sample."""

    @property
    def seams(self) -> list[int]:
        return [self.first, *(frame for cut in self.cuts for frame in cut), self.last]


class Settler:
    def __init__(self, video: Video, timeline: Timeline) -> None:
        self._video, self._timeline = video, timeline
        self._times, self._aspect = video.info.times, video.info.height / video.info.width
        self._after = dict(timeline.cuts)
        self._before = {after: before for before, after in timeline.cuts}
        self._exact: dict[int, int] = {}
        self._damaged = np.zeros(len(self._times), bool)
        for start, stop in timeline.damaged:
            self._damaged[start:stop] = True

    def trajectory(self, choices: list[Choice], guidance: Guidance) -> Trajectory:
        info, count = self._video.info, len(self._times)
        state = np.full(count, State.ABSENT, np.uint8)
        values = np.full((count, 5), np.nan)
        visits = self._visits(choices)
        for points, following in zip(visits, [*visits[1:], None], strict=False):
            opening, _ = self._outermost(points, -1)
            closing, cause = self._outermost(points, 1)
            known = [opening, *points, closing]
            span = slice(opening.frame, closing.frame + 1)
            rows = np.array([(p.time, *p.box, p.score) for p in known])
            for column in range(5):
                values[span, column] = np.interp(self._times[span], rows[:, 0], rows[:, column + 1])
            state[span] = State.INTERPOLATED
            state[[point.frame for point in points if point.observed]] = State.OBSERVED
            state[span.stop : following[0].frame if following else count] = cause
        for absence in guidance.absences:
            start, stop = np.searchsorted(self._times, (absence.start - 5e-4, absence.end - 5e-4))
            state[start:stop] = State.ABSENT
        state[self._damaged] = State.DAMAGED
        values[state > State.INTERPOLATED] = np.nan
        cuts, panning = np.zeros(count, np.int32), np.zeros(count, bool)
        cuts[[self._exact.get(before, after) for before, after in self._timeline.cuts]] = 1
        for before, after in self._timeline.pans:
            panning[before + 1 : after + 1] = True
        xywh, score = _within(values[:, :4] * info.width, info.width, info.height), values[:, 4]
        return Trajectory(
            info.width, info.height, info.times, state, xywh.round(1), score.round(3),
            cuts.cumsum(), panning, info.partial,
        )  # fmt: skip

    def _visits(self, choices: list[Choice]) -> list[list[Point]]:
        """The teacher's points, split wherever nothing may be interpolated between two."""
        groups: list[list[Choice]] = []
        for choice in choices:
            if groups and choice.joined and self._bridges(groups[-1][-1], choice):
                groups[-1].append(choice)
            else:
                groups.append([choice])
        return [_scored(group) for group in groups]

    def _bridges(self, before: Choice, after: Choice) -> bool:
        last, first = before.piece.last, after.piece.first
        if before.piece.tracklet is after.piece.tracklet:
            return True
        longest = EDGE_GAP_SECONDS if cut_off(last.box, self._aspect) else COAST_SECONDS
        cut = any(last.frame <= frame < first.frame for frame in self._after)
        return first.time - last.time <= longest and not cut

    def _outermost(self, points: list[Point], way: int) -> tuple[Point, State]:
        """The visit's last frame, or for a `way` of -1 its first, and what happens beyond it."""
        end, inner = points[-1 if way > 0 else 0], points[::way][max(len(points) - 3, 0)]
        box, beyond = end.box, frame_at(self._times, end.time + way * SAMPLE_SECONDS)
        across = (self._after if way > 0 else self._before).get(end.frame)
        if end.frame == (self._timeline.last if way > 0 else self._timeline.first):
            frame, cause = (len(self._times) - 1 if way > 0 else 0), State.ABSENT
        elif across is not None:
            before, after = sorted((end.frame, across))
            frame = self._cut_between(before, after) - (way > 0)
            cause = State.ABSENT if self._damaged[before:after].any() else State.CUT
        elif at_boundary(box, self._aspect):
            frame, box = self._leaving(end, inner, beyond)
            cause = State.OUT_OF_VIEW
        else:
            before, after = sorted((end.frame, beyond))
            change = sharpest_change(self._video.frames(before, after + 1), box)
            frame, cause = end.frame if change is None else change - (way > 0), State.OCCLUDED
        return Point(frame, float(self._times[frame]), box, end.score, False), cause

    def _cut_between(self, before: int, after: int) -> int:
        """The first frame of the new shot."""
        if before not in self._exact:
            damage = np.flatnonzero(self._damaged[before:after])
            found = before + int(damage[0]) if len(damage) else None
            if found is None and after > before + 1:
                found = sharpest_change(self._video.frames(before, after + 1))
            self._exact[before] = found or after
        return self._exact[before]

    def _leaving(self, end: Point, inner: Point, beyond: int) -> tuple[int, Box]:
        """Carry a box on at the speed it had, short of the sample on which it was gone."""
        frame, box, way = end.frame, end.box, 1 if beyond > end.frame else -1
        if inner is not end:
            (x0, y0), (x1, y1) = inner.box.centre, end.box.centre
            # Of a box cut off by the edge only one side moves, and its centre at half that speed.
            speed = (2 if cut_off(box, self._aspect) else 1) / (end.time - inner.time)
            for index in range(end.frame + way, beyond, way):
                share = speed * (self._times[index] - end.time)
                moved = end.box.moved((x1 - x0) * share, (y1 - y0) * share).clipped(1, self._aspect)
                if moved.area < LAST_SLIVER * end.box.area:
                    break
                frame, box = index, moved
        return frame, box


def _scored(visit: list[Choice]) -> list[Point]:
    """The points, each no surer than the identity of its visit, and less if its piece dissents."""
    overall = sum(choice.evidence for choice in visit)
    points = []
    for choice in visit:
        evidence = overall if choice.evidence >= 0 else min(overall, 1 + choice.evidence)
        belief = 0.5 + 0.5 * float(np.tanh(evidence / 4))
        points += [point._replace(score=point.score * belief) for point in choice.piece.points]
    return points


def _within(xywh: Floats, width: int, height: int) -> Floats:
    low = xywh[:, :2].clip(0, (width - 1, height - 1))
    high = np.minimum(xywh[:, :2] + xywh[:, 2:], (width, height))
    return np.hstack([low, np.maximum(high - low, 1)])
