"""Closer boxes for the visits on which optical flow kept failing.

Flow fails on the small, the quick and those in a crowd, and the detector's boxes are loose on the
same people. The learned tracker does better.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from lectrack.geometry import Box, iou
from lectrack.tracking.online.tracker import OnlineTracker
from lectrack.tracking.refine.every_frame import wholly_seen
from lectrack.tracking.scan.boundary import cut_off
from lectrack.tracking.scan.tracklet import Point, box_at
from lectrack.tracking.scan.window_match import COAST_SECONDS, FAR_MATCH
from lectrack.tracking.shots.samples import SAMPLE_SECONDS, colour, frame_alone
from lectrack.tracking.templates import TemplateTracker
from lectrack.video.base import Video

HARD_RATE = 2.0
"""Looks by a network in a second. Where flow does well, there is one in three seconds."""


def is_hard(visit: list[Point]) -> bool:
    seconds = visit[-1].time - visit[0].time
    return seconds > COAST_SECONDS and sum(it.observed for it in visit) > HARD_RATE * seconds


@dataclass
class Tightener:
    """For one presenter, whose templates it keeps for as long as a shot lasts."""

    video: Video
    networks: TemplateTracker
    reached: Callable[[int], None]
    _trackers: dict[int, OnlineTracker] = field(default_factory=dict)

    def tightened(self, visit: list[Point], shot: int, pane: Box) -> list[Point]:
        """The tracker's boxes, but only while they lie on the visit's: it decides no identity."""
        whole = wholly_seen(visit, pane)
        if not whole or (start := frame_alone(self.video, whole[0].frame)) is None:
            return visit
        image, first, last = colour(start), whole[0], whole[-1]
        width, box = image.shape[1], first.box.scaled(image.shape[1])
        if shot not in self._trackers:
            self._trackers = {shot: OnlineTracker(self.networks, True, image, box)}
        tracker, points = self._trackers[shot], [it for it in visit if it.frame <= first.frame]
        tracker.box = box
        times, scores = np.array([(it.time, it.score) for it in visit]).T
        for frame in self.video.skim(first.frame + 1, last.frame + 1, SAMPLE_SECONDS / 2):
            self.reached(frame.index)
            box, known = tracker.step(colour(frame)).scaled(1 / width), box_at(visit, frame.time)
            if iou(box, known) < FAR_MATCH or cut_off(known, pane):
                box, tracker.box = known, known.scaled(width)
            score = float(np.interp(frame.time, times, scores))
            points.append(Point(frame.index, frame.time, box, score, box is not known))
        return points + [it for it in visit if it.frame > points[-1].frame]
