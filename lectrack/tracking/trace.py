"""Goes back to where a visit really began, and on to where it really ended.

The detector picks up late somebody who is half hidden, and whoever was not suspected of being the
teacher was only looked for now and then. The learned tracker fills in what that leaves out.
"""

from collections.abc import Iterator

import numpy as np

from lectrack.tracking.boundary import completed, cut_off
from lectrack.tracking.samples import SAMPLE_SECONDS, colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.tracking.tracklet import Point
from lectrack.trajectory import frame_at
from lectrack.video.base import Frame, Video

LONGEST_SECONDS = 6
"""The detector would have found somebody who was in view for longer."""


def trace(video: Video, networks: TemplateTracker, end: Point, limit: int) -> list[Point]:
    """The points beyond `end`, nearest first, on the way to the frame `limit` but short of it."""
    aspect, points = video.info.height / video.info.width, [end]
    if abs(limit - end.frame) <= 1 or cut_off(end.box, aspect):
        return []
    if (start := frame_alone(video, end.frame)) is None:
        return []
    templates, step = networks.enrol(colour(start), end.box), np.zeros(2)
    for frame in _outwards(video, end, limit):
        last = points[-1].box
        found = networks.find(templates, colour(frame), last.moved(*step))
        if found is None:
            break
        box = completed(found[0])
        points.append(Point(frame.index, frame.time, box, min(found[1], end.score), True))
        step = np.subtract(box.centre, last.centre)
        if cut_off(box, aspect):
            break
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
