"""From a presenter's visits to a box or a reason on every frame."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lectrack.geometry import Box, Floats, Ints
from lectrack.guidance import Absence
from lectrack.tracking.refine.visits import Visit
from lectrack.tracking.scan.boundary import LEAVING_SHARE, at_boundary, share_in_pane
from lectrack.tracking.scan.tracklet import Point
from lectrack.tracking.scan.window_match import COAST_SECONDS
from lectrack.tracking.shots.samples import SAMPLE_SECONDS
from lectrack.tracking.shots.timeline import Timeline
from lectrack.trajectory import State, Trajectory, frame_at
from lectrack.video.base import Video
from lectrack.video.changes import sharpest_change

UNSEEN = 0.8
"""The chance that a box is still right on the outermost frame to which it is carried unseen."""


def trajectory(
    video: Video, timeline: Timeline, visits: list[Visit], absences: Sequence[Absence]
) -> Trajectory:
    info, times = video.info, video.info.times
    state, values = np.full(len(times), State.ABSENT, np.uint8), np.full((len(times), 5), np.nan)
    for visit in visits:
        opening, _ = _outermost(video, timeline, visit, -1)
        closing, cause = _outermost(video, timeline, visit, 1)
        span = slice(opening.frame, closing.frame + 1)
        rows = np.array([(p.time, *p.box, p.score) for p in (opening, *visit.points, closing)])
        rows[:, 1:5] = _within(rows[:, 1:5], visit.pane, 1 / info.width)
        for column in range(5):
            values[span, column] = np.interp(times[span], rows[:, 0], rows[:, column + 1])
        state[span], state[span.stop :] = State.INTERPOLATED, cause
        state[[point.frame for point in visit.points if point.observed]] = State.OBSERVED
    if visits:
        _mark_what_is_shown(state, timeline, visits, times)
    for absence in absences:
        start, stop = np.searchsorted(times, (absence.start - 5e-4, absence.end - 5e-4))
        state[start:stop] = State.ABSENT
    for start, stop in timeline.damaged:
        state[start:stop] = State.DAMAGED
    values[state > State.INTERPOLATED] = np.nan
    cuts, panning = np.zeros(len(times), np.int32), np.zeros(len(times), bool)
    cuts[[cut.frame for cut in timeline.cuts]] = 1
    for before, after in timeline.pans:
        panning[before + 1 : after + 1] = True
    return Trajectory(
        info.width, info.height, times, state, (values[:, :4] * info.width).round(1),
        values[:, 4].round(3), cuts.cumsum(), panning, info.partial,
    )  # fmt: skip


def _mark_what_is_shown(
    state: Ints, timeline: Timeline, visits: list[Visit], times: Floats
) -> None:
    """Graphics are a cut wherever they fall, and a frozen camera tells nothing."""
    unseen, shown = state > State.INTERPOLATED, np.zeros(len(state), bool)
    exact = {timeline.first: 0} | {cut.after: cut.frame for cut in timeline.cuts}
    starts = [exact.get(layout.frame, layout.frame) for layout in timeline.layouts]
    for layout, start, stop in zip(timeline.layouts, starts, [*starts[1:], None], strict=True):
        shown[start:stop] = layout.graphics
    # Back in the room, the presenter is not cut away from: they have yet to appear.
    shots = list(pairwise([0, *(cut.frame for cut in timeline.cuts), len(state)]))
    for shot in {visit.shot for visit in visits}:
        room = slice(*shots[shot])
        state[room][np.logical_and.accumulate(unseen[room])] = State.ABSENT
    state[unseen & shown] = State.CUT
    for first, last in timeline.frozen(times):
        span = slice(first + 1, len(state) if last == timeline.last else last + 1)
        state[span][~unseen[span]] = State.DAMAGED


def _outermost(video: Video, timeline: Timeline, visit: Visit, way: int) -> tuple[Point, State]:
    """The visit's last frame, or for a `way` of -1 its first, and what happens beyond it."""
    times, outwards = video.info.times, visit.points[::way]
    end, inner = outwards[-1], outwards[-3:][0]
    box, score = end.box, end.score * UNSEEN
    if end.frame == (timeline.last if way > 0 else timeline.first):
        frame, cause, score = (len(times) - 1 if way > 0 else 0), State.ABSENT, end.score
    elif end.frame == timeline.shot_around(end.frame)[way > 0]:
        cut = timeline.cuts[visit.shot - (way < 0)]
        damage = any(cut.before < start <= cut.after for start, _ in timeline.damaged)
        frame, cause = cut.frame - (way > 0), State.ABSENT if damage else State.CUT
    elif leaving := _leaving(times, end, inner, way, visit.pane):
        (frame, box), cause = leaving, State.OUT_OF_VIEW
    else:
        before, after = sorted((end.frame, frame_at(times, end.time + way * SAMPLE_SECONDS)))
        change = sharpest_change(video.frames(before, after + 1), box)
        frame = end.frame if change is None else change - (way > 0)
        cause = State.OUT_OF_VIEW if at_boundary(box, visit.pane) else State.OCCLUDED
    return Point(
        frame, float(times[frame]), box, score if frame != end.frame else end.score, False
    ), cause


def _leaving(
    times: Floats, end: Point, inner: Point, way: int, pane: Box
) -> tuple[int, Box] | None:
    """The last frame in view of a box that keeps its speed, if that soon takes it out."""
    if inner is end:
        return None
    # Of a box that the pane cuts off only one side moves, so go by the quicker side.
    near, far = np.reshape(np.subtract(end.box, inner.box), (2, 2)).cumsum(axis=0)
    speed = np.divide(np.where(np.abs(near) > np.abs(far), near, far), end.time - inner.time)
    frame, box = end.frame, end.box
    furthest = frame_at(times, end.time + way * COAST_SECONDS / 2)
    for index in range(end.frame + way, furthest + way, way):
        moved = end.box.moved(*speed * (times[index] - end.time))
        if share_in_pane(moved, pane) < LEAVING_SHARE:
            return frame, box
        frame, box = index, moved
    return None


def _within(xywh: Floats, pane: Box, pixel: float) -> Floats:
    corner, end = np.array(pane[:2]), np.add(pane[:2], pane[2:])
    low = xywh[:, :2].clip(corner, end - pixel)
    high = np.minimum(xywh[:, :2] + xywh[:, 2:], end)
    return np.hstack([low, np.maximum(high - low, pixel)])
