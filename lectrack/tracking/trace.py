"""Goes back to where a visit really began, and on to where it really ended.

The detector picks up late somebody who is half hidden, and whoever was not suspected of being the
teacher was only looked for now and then. The learned tracker fills in what that leaves out.
"""

from collections.abc import Iterator

import numpy as np

from lectrack.tracking.boundary import completed, cut_off
from lectrack.tracking.linker import COAST_SECONDS
from lectrack.tracking.samples import SAMPLE_SECONDS, colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.tracklet import Point
from lectrack.trajectory import frame_at
from lectrack.video.base import Frame, Video

CLEAR_SECONDS = 2.0
LONGEST_SECONDS = 6
"""The detector would have found somebody who was in view for longer."""


def trace(video: Video, networks: TemplateTracker, visit: list[Point], limit: int) -> list[Point]:
    """The points beyond the visit, nearest first, towards the frame `limit` but short of it."""
    aspect = video.info.height / video.info.width
    inwards = visit[::-1] if limit > visit[-1].frame else visit
    end, points = inwards[0], inwards[:1]
    if abs(limit - end.frame) <= 1 or cut_off(end.box, aspect):
        return []
    # Whatever ended the visit may hide part of the person, so the first template comes from within.
    clear = min(
        inwards,
        key=lambda point: (not point.observed, abs(abs(point.time - end.time) - CLEAR_SECONDS)),
    )
    first, latest = (frame_alone(video, point.frame) for point in (clear, end))
    if not (first and latest):
        return []
    templates, speed = networks.enrol(colour(first), clear.box), np.zeros(2)
    networks.update(templates, colour(latest), end.box)
    for frame in _outwards(video, end, limit):
        last = points[-1]
        seconds = abs(frame.time - last.time)
        if seconds > COAST_SECONDS or cut_off(last.box, aspect):
            break
        if found := networks.find(templates, colour(frame), last.box.moved(*speed * seconds), 0.0):
            box = completed(found[0])
            points.append(Point(frame.index, frame.time, box, min(found[1], end.score), True))
            speed = np.subtract(box.centre, last.box.centre) / seconds
    return points[1:]


def _outwards(video: Video, end: Point, limit: int) -> Iterator[Frame]:
    """Samples in either direction, read a second at a time."""
    way, near = (1 if limit > end.frame else -1), end.frame
    for seconds in range(1, LONGEST_SECONDS + 1):
        far = frame_at(video.info.times, end.time + way * seconds)
        far = min(far, limit - 1) if way > 0 else max(far, limit + 1)
        start, stop = (near + 1, far + 1) if way > 0 else (far, near)
        yield from list(video.skim(start, stop, SAMPLE_SECONDS))[::way]
        near = far
