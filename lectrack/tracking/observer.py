"""Looks at one sample: who is there, and what they look like."""

from dataclasses import dataclass, field, replace

import numpy as np

from lectrack.geometry import Box, Flags, Floats, inside, intersection, iou
from lectrack.guidance import Guidance
from lectrack.models.base import Detections, Detector
from lectrack.tracking.appearance import Appearance
from lectrack.tracking.boundary import completed, cut_off
from lectrack.tracking.presence import stature
from lectrack.tracking.samples import Sample
from lectrack.tracking.tracklet import View

DUPLICATE_IOU = 0.65
PART_SHARE = 0.85
"""A weak box this far inside a surer one is a part of that person."""
MEANT_IOU = 0.3
"""A detection that overlaps the user's box by this much is the person whom they meant."""
SURE_SCORE = 0.85
"""A weaker detection can continue a tracklet, but cannot start one."""


@dataclass
class People:
    """The detections on one sample. Each is described at most once, and only if asked."""

    sample: Sample
    found: Detections
    observer: "Observer"
    _views: dict[int, View] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.found)

    @property
    def sure(self) -> list[int]:
        return np.flatnonzero(self.found.score >= SURE_SCORE).tolist()

    def with_box(self, box: Box, score: float) -> "People":
        """The same people and, last, one that the detector missed."""
        found = Detections(np.vstack([self.found.xywh, box]), np.append(self.found.score, score))
        return People(self.sample, found, self.observer, dict(self._views))

    def including(self, box: Box) -> "tuple[People, int]":
        """These people, sure of the one in a box that the user gave, and that one's index."""
        overlaps = iou(box, self.found.xywh)
        if overlaps.max(initial=0) < MEANT_IOU:
            return self.with_box(box, 1.0), len(self)
        score, index = self.found.score.copy(), int(overlaps.argmax())
        score[index] = 1.0
        return People(self.sample, Detections(self.found.xywh, score), self.observer), index

    def at(self, x: float, y: float) -> int | None:
        """Of those whose box holds a point, the one most nearly centred on it."""
        xywh = self.found.xywh
        away = np.abs(((x, y) - xywh[:, :2]) / xywh[:, 2:] - 0.5).max(axis=1)
        return int(away.argmin()) if away.min(initial=1) <= 0.55 else None

    def view(self, index: int) -> View:
        if index not in self._views:
            box, frame = self.found.box(index), self.sample.frame
            # Half precision, since looks are most of a checkpoint.
            look = self.observer.appearance.look(self.sample.rgb, box).astype(np.float16)
            marks = self.quality(index), self.stature(index)
            self._views[index] = View(frame.index, frame.time, box, look, *marks)
        return self._views[index]

    def quality(self, index: int) -> float:
        box = self.found.box(index)
        hidden = intersection(box, self._others(index)).max(initial=0) / box.area
        whole = 0.3 if cut_off(box, self._aspect) else 1.0
        return float(self.found.score[index] ** 2 * whole * max(1 - 2 * hidden, 0.05))

    def stature(self, index: int) -> float:
        stage = self.observer.guidance.stage
        return stature(self.found.box(index), self._others(index), self._aspect, stage)

    def _others(self, index: int) -> Floats:
        return np.delete(self.found.xywh, index, axis=0)

    @property
    def _aspect(self) -> float:
        return float(self.sample.grey.shape[0] / self.sample.grey.shape[1])


@dataclass
class Observer:
    detector: Detector
    appearance: Appearance
    guidance: Guidance
    fine: bool = False
    """Whether people are so small that the detector must look closely."""

    def closely(self, fine: bool) -> "Observer":
        return replace(self, fine=fine)

    def people(self, sample: Sample) -> People:
        height, width = sample.rgb.shape[:2]
        found = self.detector.detect(sample.rgb, self.fine)
        xywh = np.reshape(
            [found.box(i).clipped(width, height).scaled(1 / width) for i in range(len(found))],
            (-1, 4),
        )
        keep = (xywh[:, 2:] > 0).all(axis=1) & ~_repeats(xywh, found.score)
        centres = (xywh[:, :2] + xywh[:, 2:] / 2) * (1, width / height)
        score = found.score
        for zone in self.guidance.ignore:
            # Nobody is picked up there, but a teacher who walks through is not dropped.
            score = np.where(inside(zone, centres), np.minimum(score, SURE_SCORE - 0.01), score)
        whole = np.reshape([completed(Box(*box)) for box in xywh[keep].tolist()], (-1, 4))
        return People(sample, Detections(whole, score[keep]), self)


def _repeats(xywh: Floats, score: Floats) -> Flags:
    """The boxes that show a person whom a surer box shows already."""
    pairs = xywh[:, None], xywh[None]
    areas = xywh[:, 2:].prod(axis=1)
    nested = intersection(*pairs) > PART_SHARE * np.minimum(areas[:, None], areas[None])
    same = (iou(*pairs) > DUPLICATE_IOU) | (nested & (score[:, None] < SURE_SCORE))
    return np.asarray(np.tril(same, -1).any(axis=1))
