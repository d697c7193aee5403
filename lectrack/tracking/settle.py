"""From the teacher's visits to a box or a reason on every frame."""

import numpy as np

from lectrack.geometry import Box, Floats
from lectrack.guidance import Guidance
from lectrack.tracking.boundary import at_boundary, share_in_frame
from lectrack.tracking.linker import LEAVING_SHARE
from lectrack.tracking.samples import SAMPLE_SECONDS
from lectrack.tracking.timeline import Timeline
from lectrack.tracking.tracklet import Point
from lectrack.trajectory import State, Trajectory, frame_at
from lectrack.video.base import Video
from lectrack.video.cuts import sharpest_change

LEAVE_SECONDS = 0.7
"""A leaving box is carried on, unseen, for no longer than this."""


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

    def trajectory(self, visits: list[list[Point]], guidance: Guidance) -> Trajectory:
        info, count = self._video.info, len(self._times)
        state = np.full(count, State.ABSENT, np.uint8)
        values = np.full((count, 5), np.nan)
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
        elif leaving := self._leaving(end, inner, way):
            (frame, box), cause = leaving, State.OUT_OF_VIEW
        else:
            before, after = sorted((end.frame, beyond))
            change = sharpest_change(self._video.frames(before, after + 1), box)
            frame = end.frame if change is None else change - (way > 0)
            cause = State.OUT_OF_VIEW if at_boundary(box, self._aspect) else State.OCCLUDED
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

    def _leaving(self, end: Point, inner: Point, way: int) -> tuple[int, Box] | None:
        """The last frame in view of a box that keeps its speed, if that soon takes it out."""
        if inner is end:
            return None
        # Of a box that the frame cuts off only one side moves, so go by the quicker side.
        near, far = np.reshape(np.subtract(end.box, inner.box), (2, 2)).cumsum(axis=0)
        speed = np.divide(np.where(np.abs(near) > np.abs(far), near, far), end.time - inner.time)
        frame, box = end.frame, end.box
        furthest = frame_at(self._times, end.time + way * LEAVE_SECONDS)
        for index in range(end.frame + way, furthest + way, way):
            moved = end.box.moved(*speed * (self._times[index] - end.time))
            if share_in_frame(moved, self._aspect) < LEAVING_SHARE:
                return frame, box
            frame, box = index, moved
        return None


def _within(xywh: Floats, width: int, height: int) -> Floats:
    low = xywh[:, :2].clip(0, (width - 1, height - 1))
    high = np.minimum(xywh[:, :2] + xywh[:, 2:], (width, height))
    return np.hstack([low, np.maximum(high - low, 1)])
