"""TRTrack as published: neighbour matching, boundary detection and backtracking identification."""

from collections import deque

import numpy as np

from lectrack.geometry import Box, Floats, Image
from lectrack.models.base import Detector
from lectrack.tracking.online.tracker import LOST_SCORE
from lectrack.tracking.scan.boundary import at_boundary
from lectrack.tracking.scan.matching import match, mean_iou
from lectrack.tracking.scan.window_match import NEAR_MATCH
from lectrack.tracking.shots.panes import whole_frame
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import State

BACKTRACKED_FRAMES = 9
CANDIDATE_SHARE = 0.7
"""Of the best score. A box that scores less is no candidate."""


class TrTrack:
    """Boxes are in pixels. It keeps its first template, and its last box while it has none."""

    def __init__(
        self, networks: TemplateTracker, detector: Detector, image: Image, box: Box
    ) -> None:
        self._networks, self._detector = networks, detector
        self._templates = networks.enrol(image, box.scaled(1 / image.shape[1]))
        self._restart(image, box, 1.0)

    def step(self, image: Image) -> Box:
        if self.state is State.OUT_OF_VIEW:
            self._search_the_boundary(image)
        else:
            self._follow(image)
        return self.box

    def _restart(self, image: Image, box: Box, score: float) -> None:
        self.box, self.score, self.state = box, score, State.OBSERVED
        self._images = deque([image], BACKTRACKED_FRAMES)
        self._tracklets = np.array([[box]])
        """The target's, then its neighbours': a box for each of the `_images`."""

    def _follow(self, image: Image) -> None:
        """Equations 1 to 4. A lone, sure candidate needs no matching."""
        tracker, first = self._networks.tracker, self._templates.first.tokens
        found = tracker.propose(image, self.box, first, first)
        weighed = found.score * tracker.nearness(found, self.box)
        rows = np.flatnonzero(
            (weighed >= CANDIDATE_SHARE * weighed.max()) & (found.score > LOST_SCORE)
        )
        past, chosen = self._tracklets[:1], None
        if len(rows) == 1 and found.score[rows[0]] >= self._networks.settings.return_threshold:
            chosen = 0
        elif len(rows):
            past = np.array([self._backtracked(image, found.box(row)) for row in rows.tolist()])
            weights = mean_iou(self._tracklets, past)
            chosen = match(np.where(weights >= NEAR_MATCH, weights, 0)).get(0)
        if chosen is None:
            gone = at_boundary(self.box.scaled(1 / image.shape[1]), whole_frame(image))
            self.state = State.OUT_OF_VIEW if gone else State.OCCLUDED
        else:
            self.box = found.box(rows[chosen]).clipped(*image.shape[1::-1])
            self.score, self.state = float(found.score[rows[chosen]]), State.OBSERVED
        neighbours = [
            np.vstack([past[at], found.xywh[row]]) for at, row in enumerate(rows) if at != chosen
        ]
        own = np.vstack([self._tracklets[0], self.box])
        self._tracklets = np.array([own, *neighbours])[:, -BACKTRACKED_FRAMES:]
        self._images.append(image)

    def _backtracked(self, image: Image, box: Box) -> Floats:
        """A candidate's tracklet: where the tracker finds it on each of the frames before."""
        tracker, path = self._networks.tracker, [box]
        template = tracker.template(image, box)
        for earlier in reversed(self._images):
            path.append(tracker.propose(earlier, path[-1], template, template).box(0))
        return np.array(path[:0:-1])

    def _search_the_boundary(self, image: Image) -> None:
        """Equations 8 to 10."""
        width, (found,) = image.shape[1], self._detector.detect([image])
        boxes = (Box.of(it / width) for it in found.xywh)
        margins = {
            box: self._networks.backtrack(self._templates, image, box)
            for box in boxes
            if at_boundary(box, whole_frame(image))
        }
        if margins and margins[best := max(margins, key=margins.__getitem__)] >= 0:
            threshold = self._networks.settings.return_threshold
            self._restart(image, best.scaled(width), margins[best] + threshold)
