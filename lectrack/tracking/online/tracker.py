"""Runs a tracker frame by frame with no detector."""

import numpy as np

from lectrack.geometry import Box, Image
from lectrack.tracking.templates import TemplateTracker
from lectrack.trajectory import State

LOST_SCORE = 0.1
"""Below this the box stays where it is."""
SIZE_RATE = 0.5
"""How far the box's size moves towards a sure result's on one frame."""
LEAST_SIDE = 8.0
"""In pixels."""


class OnlineTracker:
    """Boxes are in pixels. Unless it is `gated` by TRSM, its own score admits a template."""

    state = State.OBSERVED
    """It never says that the target has gone."""

    def __init__(self, networks: TemplateTracker, gated: bool, image: Image, box: Box) -> None:
        self._networks, self._tracker, self._gated = networks, networks.tracker, gated
        self.box, self.score = box, 1.0
        self._templates = networks.enrol(image, box.scaled(1 / image.shape[1]))
        self._age = 0

    def step(self, image: Image) -> Box:
        first, latest = self._templates.first, self._templates.latest
        found = self._tracker.propose(image, self.box, first.tokens, latest.tokens)
        best = int(np.argmax(found.score * self._tracker.nearness(found, self.box)))
        box, score = found.box(best), float(found.score[best])
        self.score = score
        if self._tracker.steady:
            box = self._steadied(box, score)
        box = box.clipped(image.shape[1], image.shape[0])
        self.box = box._replace(w=max(box.w, LEAST_SIDE), h=max(box.h, LEAST_SIDE))
        self._age += 1
        if self._age >= self._tracker.update_frames:
            box, own = self.box.scaled(1 / image.shape[1]), None if self._gated else score
            if self._networks.update(self._templates, image, box, own):
                self._age = 0
        return self.box

    def _steadied(self, box: Box, score: float) -> Box:
        if score < LOST_SCORE:
            return self.box
        rate = SIZE_RATE * score
        w, h = (old + rate * (new - old) for old, new in zip(self.box[2:], box[2:], strict=True))
        return Box(box.centre[0] - w / 2, box.centre[1] - h / 2, w, h)
