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
        known = opening, *visit.points, closing
        rows = np.array([(p.time, *p.box, p.score) for p in known])
        panes = np.array([timeline.pane_of(p.frame, p.box) for p in known])
        rows[:, 1:5] = _within(rows[:, 1:5], panes, timeline.aspect, 1 / info.width)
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
        values[:, 4].round(3), cuts.cumsum(), panning, info.partial, origin=info.origin,
    )  # fmt: skip


def _mark_what_is_shown(
    state: Ints, timeline: Timeline, visits: list[Visit], times: Floats
) -> None:
    """Graphics and other views are a cut wherever they fall, and a frozen camera tells nothing."""
    unseen, shots = state > State.INTERPOLATED, {visit.shot for visit in visits}
    edges = [0, *(cut.frame for cut in timeline.cuts), len(state)]
    for (start, stop), same in zip(pairwise(edges), timeline.same_setup(shots), strict=True):
        # Back in the room, the presenter is not cut away from: they have yet to appear.
        waiting = np.logical_and.accumulate(unseen[start:stop])
        state[start:stop][waiting] = State.ABSENT if same else State.CUT
    exact = {timeline.first: 0} | {cut.after: cut.frame for cut in timeline.cuts}
    starts = [exact.get(layout.frame, layout.frame) for layout in timeline.layouts]
    for layout, span in zip(timeline.layouts, pairwise([*starts, len(state)]), strict=True):
        state[slice(*span)][unseen[slice(*span)] & layout.graphics] = State.CUT
    state[timeline.frozen(times) & ~unseen] = State.DAMAGED


def _outermost(video: Video, timeline: Timeline, visit: Visit, way: int) -> tuple[Point, State]:
    """The visit's last frame, or for a `way` of -1 its first, and what happens beyond it."""
    times, outwards = video.info.times, visit.points[::way]
    end, inner = outwards[-1], outwards[-3:][0]
    box, score, pane = end.box, end.score * UNSEEN, timeline.pane_of(end.frame, end.box)
    if end.frame == (timeline.last if way > 0 else timeline.first):
        frame, cause, score = (len(times) - 1 if way > 0 else 0), State.ABSENT, end.score
    elif end.frame == timeline.shot_around(end.frame)[way > 0]:
        cut = timeline.cuts[visit.shot - (way < 0)]
        damage = any(cut.before < start <= cut.after for start, _ in timeline.damaged)
        frame, cause = cut.frame - (way > 0), State.ABSENT if damage else State.CUT
    elif leaving := _leaving(times, end, inner, way, pane):
        (frame, box), cause = leaving, State.OUT_OF_VIEW
    else:
        before, after = sorted((end.frame, frame_at(times, end.time + way * SAMPLE_SECONDS)))
        change = sharpest_change(video.frames(before, after + 1), box)
        frame = end.frame if change is None else change - (way > 0)
        cause = State.OUT_OF_VIEW if at_boundary(box, pane) else State.OCCLUDED
    return end if frame == end.frame else Point(
        frame, float(times[frame]), box, score, False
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


def _within(xywh: Floats, panes: Floats, aspect: float, pixel: float) -> Floats:
    """Boxes cut to the sides of their panes, and to the top and bottom of the frame."""
    corner = panes[:, :2] * (1, 0)
    end = np.column_stack([panes[:, 0] + panes[:, 2], np.full(len(panes), aspect)])
    low = xywh[:, :2].clip(corner, end - pixel)
    high = np.minimum(xywh[:, :2] + xywh[:, 2:], end)
    return np.hstack([low, np.maximum(high - low, pixel)])
