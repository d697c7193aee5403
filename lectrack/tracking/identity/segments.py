"""Tracklets cut wherever they may have changed hands, and how one segment can lead to the next.

Costs are in the units of all evidence here: natural logarithms of odds.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from lectrack.geometry import runs
from lectrack.tracking.identity.whitening import appearance_changes
from lectrack.tracking.scan.boundary import at_boundary, cut_off, share_in_pane
from lectrack.tracking.scan.deepsort import MEMORY_SECONDS
from lectrack.tracking.scan.tracklet import Observation, Point, PointSeries, Tracklet
from lectrack.tracking.scan.window_match import COAST_SECONDS, SIZE_RATIO
from lectrack.tracking.shots.timeline import Timeline

AT_BOUNDARY, IN_MID_FRAME, AT_CROSSING, ALONE = 0.3, 1.0, 3.0, 8.0
"""What it costs to have somebody come or go at such a place. The last two lie within a tracklet."""
REACH, SPEED = 0.3, 0.8
"""A person is found again within REACH body heights, plus SPEED for each second unseen."""


@dataclass(eq=False)
class Segment(PointSeries):
    tracklet: Tracklet
    points: list[Point]
    observations: list[Observation]
    shot: int
    entry_cost: float
    exit_cost: float
    previous: Segment | None
    """The segment before it in its tracklet."""
    links: dict[int, float] = field(default_factory=dict)
    """The segments that can come just before it, each with its cost."""


def split(tracklets: Iterable[Tracklet], timeline: Timeline) -> list[Segment]:
    """The linked segments, in order of their first frame."""
    segments = [segment for tracklet in tracklets for segment in _segments(tracklet, timeline)]
    segments.sort(key=lambda segment: segment.first.frame)
    _link(segments)
    return segments


def jump(last: Point, first: Point) -> float | None:
    """What it costs to take two points for one person, unless nobody could get there."""
    (x0, y0), (x1, y1) = last.box.centre, first.box.centre
    low, high = sorted((last.box.h, first.box.h))
    distance = np.hypot(x1 - x0, y1 - y0) / high / (REACH + SPEED * (first.time - last.time))
    return IN_MID_FRAME + float(distance) if distance < 1 and high < SIZE_RATIO * low else None


def _segments(tracklet: Tracklet, timeline: Timeline) -> list[Segment]:
    frames, pane = [point.frame for point in tracklet.points], tracklet.pane
    shot, ends = timeline.shot_of(frames[0]), timeline.shot_around(frames[0])
    stops = {bisect_right(frames, frame): ALONE for frame in tracklet.leaps}
    stops |= dict(_stop_after(tracklet, it) for it in appearance_changes(tracklet.observations))
    stops |= {bisect_right(frames, frame): AT_CROSSING for frame in tracklet.crossings}
    stops |= dict.fromkeys(_turns_at_the_edge(tracklet), IN_MID_FRAME)
    for stop, point in ((0, tracklet.first), (len(frames), tracklet.last)):
        away = AT_BOUNDARY if at_boundary(point.box, pane) else IN_MID_FRAME
        stops[stop] = 0.0 if point.frame == ends[bool(stop)] else away
    found: list[Segment] = []
    for a, b in pairwise(sorted(stops)):
        points = tracklet.points[a:b]
        seen = [it for it in tracklet.observations if frames[a] <= it.frame <= frames[b - 1]]
        found.append(
            Segment(tracklet, points, seen, shot, stops[a], stops[b], found[-1] if a else None)
        )
    return found


def _stop_after(tracklet: Tracklet, frame: int) -> tuple[int, float]:
    """Where to cut, and the cost, when appearance changes after the observation on a frame.

    If the person went unseen before the next observation, another may have taken their place.
    """
    frames = [point.frame for point in tracklet.points]
    following = next(it.frame for it in tracklet.observations if it.frame > frame)
    first, stop = bisect_right(frames, frame), bisect_right(frames, following)
    gaps = np.diff([point.time for point in tracklet.points[first - 1 : stop]])
    gaps *= np.isin(frames[first - 1 : stop - 1], tracklet.misses)
    if gaps.max(initial=0) > COAST_SECONDS / 2:
        return first + int(gaps.argmax()), AT_CROSSING
    return first, ALONE


def _turns_at_the_edge(tracklet: Tracklet) -> set[int]:
    """Where least of a box is in the pane: one person may have left just as another came.

    That takes a coincidence, and so costs more than a plain exit.
    """
    boxes = [point.box for point in tracklet.points]
    shares = share_in_pane(boxes, tracklet.pane)
    outside = runs(np.array([cut_off(box, tracklet.pane) for box in boxes]))
    return {a + int(shares[a:b].argmin()) + 1 for a, b in outside if a > 0 and b < len(boxes)}


def _link(segments: list[Segment]) -> None:
    by_end = sorted(range(len(segments)), key=lambda index: segments[index].last.time)
    ends = [segments[index].last.time for index in by_end]
    latest: dict[int | None, int] = {}
    for index, segment in enumerate(segments):
        start, tracklet = segment.first.time, segment.tracklet
        for earlier in by_end[bisect_left(ends, start - MEMORY_SECONDS) : bisect_left(ends, start)]:
            same_shot = segments[earlier].shot == segment.shot
            if same_shot and (cost := jump(segments[earlier].last, segment.first)) is not None:
                segment.links[earlier] = cost
        if (own := latest.get(tracklet.id)) is not None:
            segment.links[own] = 0.0
        elif (own := latest.get(tracklet.continues)) is not None:
            segment.links[own] = IN_MID_FRAME / 2
        latest[tracklet.id] = index
