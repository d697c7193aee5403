"""Runs a tracker frame by frame with no detector."""

import numpy as np

from lectrack.geometry import Box, Image
from lectrack.models.base import Scorer, Tracker

UPDATE_FRAMES = 10
"""The least between two changes of the dynamic template."""
LOST_SCORE = 0.1
"""Below this the box stays where it is."""
SIZE_RATE = 0.5
"""How far the box's size moves towards a sure result's on one frame."""
LEAST_SIDE = 8.0
"""In pixels."""


class OnlineTracker:
    """A result scored above `threshold`, by TRSM or else the tracker, becomes a template."""

    def __init__(
        self,
        tracker: Tracker,
        scorer: Scorer | None,
        threshold: float,
        image: Image,
        box: Box,
    ) -> None:
        self._tracker, self._scorer, self._threshold = tracker, scorer, threshold
        self.box, self.score = box, 1.0
        self._first = self._latest = tracker.template(image, box)
        self._history = [scorer.describe(image, box)] * 2 if scorer else []
        self._age = 0

    def step(self, image: Image) -> Box:
        found = self._tracker.propose(image, self.box, self._first, self._latest)
        best = int(np.argmax(found.score * self._tracker.nearness(found, self.box)))
        box, score = found.box(best), float(found.score[best])
        self.score = score
        if self._tracker.steady:
            box = self._steadied(box, score)
        box = box.clipped(image.shape[1], image.shape[0])
        self.box = box._replace(w=max(box.w, LEAST_SIDE), h=max(box.h, LEAST_SIDE))
        self._age += 1
        if self._age >= UPDATE_FRAMES:
            self._update(image, score)
        return self.box

    def _steadied(self, box: Box, score: float) -> Box:
        if score < LOST_SCORE:
            return self.box
        rate = SIZE_RATE * score
        w, h = (old + rate * (new - old) for old, new in zip(self.box[2:], box[2:], strict=True))
        return Box(box.centre[0] - w / 2, box.centre[1] - h / 2, w, h)

    def _update(self, image: Image, score: float) -> None:
        if self._scorer:
            result = self._scorer.describe(image, self.box)
            score = self._scorer.score(self._history[0], self._history[1], result)
            if score > self._threshold:
                self._history[1] = result
        if score > self._threshold:
            self._latest, self._age = self._tracker.template(image, self.box), 0
