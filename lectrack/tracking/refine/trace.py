"""Goes back to where a visit really began, and on to where it really ended.

The detector picks up late somebody who is half hidden, and misses some poses altogether. The
learned tracker, its template gated by TRSM, fills in what that leaves out.
"""

from collections.abc import Callable, Iterator

import numpy as np

from lectrack.geometry import Box, iou
from lectrack.tracking.scan.boundary import completed, cut_off
from lectrack.tracking.scan.deepsort import MEMORY_SECONDS
from lectrack.tracking.scan.scanner import Scan
from lectrack.tracking.scan.tracklet import Point, box_at
from lectrack.tracking.scan.window_match import COAST_SECONDS, FAR_MATCH
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import frame_at
from lectrack.video.base import Frame, Video


def trace(
    video: Video,
    scan: Scan,
    networks: TemplateTracker,
    visit: list[Point],
    limit: int,
    reached: Callable[[int], None],
) -> list[Point]:
    """The points beyond the visit, nearest first, towards the frame `limit` but short of it.

    It gives up where the person is lost, or on somebody else's tracklet.
    """
    inwards = visit[::-1] if limit > visit[-1].frame else visit
    end, points = inwards[0], inwards[:1]
    pane = scan.timeline.pane_of(end.frame, end.box)
    if abs(limit - end.frame) <= 1 or cut_off(end.box, pane):
        return []
    # Whatever ended the visit may hide part of the person, so the first template comes from within.
    clear = min(
        inwards,
        key=lambda point: (not point.observed, abs(abs(point.time - end.time) - COAST_SECONDS)),
    )
    first, latest = (frame_alone(video, point.frame) for point in (clear, end))
    if not (first and latest):
        return []
    templates, speed = networks.enrol(colour(first), clear.box), np.zeros(2)
    networks.update(templates, colour(latest), end.box)
    for frame in _outwards(video, end, limit):
        reached(frame.index)
        last = points[-1]
        seconds = abs(frame.time - last.time)
        if seconds > COAST_SECONDS or cut_off(last.box, pane):
            break
        if found := networks.find(templates, colour(frame), last.box.moved(*speed * seconds)):
            box = completed(found[0], pane)
            if abs(frame.time - end.time) > MEMORY_SECONDS and _taken(scan, frame.time, box):
                break
            points.append(Point(frame.index, frame.time, box, found[1] * end.score, True))
            speed = np.subtract(box.centre, last.box.centre) / seconds
    return points[1:]


def _taken(scan: Scan, time: float, box: Box) -> bool:
    there = (t for t in scan.tracklets if t.first.time <= time <= t.last.time)
    return any(iou(box_at(tracklet.points, time), box) > FAR_MATCH for tracklet in there)


def _outwards(video: Video, end: Point, limit: int) -> Iterator[Frame]:
    """Samples in either direction, read a little at a time."""
    way, near = (1 if limit > end.frame else -1), end.frame
    while near != limit - way:
        far = frame_at(video.info.times, video.info.times[near] + way * COAST_SECONDS) + way
        far = min(far, limit - 1) if way > 0 else max(far, limit + 1)
        start, stop = (near + 1, far + 1) if way > 0 else (far, near)
        yield from list(video.skim(start, stop, SAMPLE_SECONDS))[::way]
        near = far
