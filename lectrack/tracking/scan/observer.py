"""Asks the networks who is on a sample, and what they look like."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Floats, intersection, iou
from lectrack.models.appearance import embeddings
from lectrack.models.base import Detections, Detector, Scorer
from lectrack.tracking.scan.boundary import TOUCHING, completed, cut_off
from lectrack.tracking.scan.lighting import Lighting, relighting, setting
from lectrack.tracking.scan.tracklet import Observation
from lectrack.tracking.shots.panes import bounds_of, whole_frame
from lectrack.tracking.shots.samples import Sample

SURE_SCORE = 0.85
"""A weaker detection can continue a tracklet, but cannot start one."""
SAME_IOU = 0.65
"""Two boxes that overlap by more than this show one person."""
NESTED_SHARE = 0.84
"""A box with more than this share of it inside another may be a part of that person."""
ZOOM = 2.5
"""How much a second look magnifies a part of the frame."""


@dataclass
class Found:
    """The detections on one sample. Each is embedded at most once, and only if asked."""

    sample: Sample
    detections: Detections
    pane: Box
    scorer: Scorer
    lighting: Lighting | None = None
    zoomed: bool = False
    """Whether they include those of a second look."""
    located: bool = False
    """Whether the learned tracker gave them, in place of the detector."""
    _seen: dict[int, Observation] = field(default_factory=dict, init=False)

    @property
    def sure(self) -> list[int]:
        return np.flatnonzero(self.detections.score >= SURE_SCORE).tolist()

    def pane_of(self, box: Box) -> Box:
        return bounds_of(box, self.pane, whole_frame(self.sample.grey))

    def observe(self, indices: Iterable[int]) -> list[Observation]:
        """All that are new are embedded in one batch."""
        indices, frame = list(indices), self.sample.frame
        if new := sorted(set(indices) - self._seen.keys()):
            boxes = [self.detections.box(index) for index in new]
            matrix = relighting(self.sample, self.lighting)
            picture = self.sample.high_resolution if self.zoomed else self.sample.rgb
            image = np.asarray(cv2.transform(picture, matrix), np.uint8)
            vectors, view = (
                embeddings(self.scorer, image, boxes),
                setting(image, self.pane).astype(np.float16),
            )
            light = self.lighting.change_in(self.sample) if self.lighting else 0.0
            for index, box, vector in zip(new, boxes, vectors, strict=True):
                # Half precision, since embeddings are most of a checkpoint.
                self._seen[index] = Observation(
                    frame.index, frame.time, box, vector.astype(np.float16), view,
                    light, self.quality(index), len(self.detections) - 1,
                )  # fmt: skip
        return [self._seen[index] for index in indices]

    def quality(self, index: int) -> float:
        box, others = self.detections.box(index), np.delete(self.detections.xywh, index, axis=0)
        hidden = intersection(box, others).max(initial=0) / box.area
        whole = 0.3 if cut_off(box, self.pane_of(box)) else 1.0
        return float(self.detections.score[index] ** 2 * whole * max(1 - 2 * hidden, 0.05))


@dataclass(frozen=True)
class Observer:
    detector: Detector
    scorer: Scorer

    def detect(self, samples: Sequence[Sample], panes: Sequence[Box]) -> list[Found]:
        """On each of several whole frames, detected in one batch."""
        batch = self.detector.detect([sample.rgb for sample in samples])
        return [
            self.tidied(sample, pane, detections.xywh / sample.rgb.shape[1], detections.score)
            for sample, pane, detections in zip(samples, panes, batch, strict=True)
        ]

    def zoomed(self, found: Found, around: Box) -> Found:
        """The same people, with those whom a second look at a part of the frame finds."""
        sample, frame = found.sample, whole_frame(found.sample.grey)
        size = np.divide(frame[2:], ZOOM)
        corner = np.clip(around.centre - size / 2, 0, frame[2:] - size)
        image = sample.high_resolution
        left, top, width, height = (np.hstack([corner, size]) * image.shape[1]).astype(int)
        part = cv2.resize(image[top : top + height, left : left + width], sample.rgb.shape[1::-1])
        (detections,) = self.detector.detect([np.asarray(part, np.uint8)])
        xywh = detections.xywh / sample.rgb.shape[1] / ZOOM + (*corner, 0, 0)
        # A box that the part cuts off, where the frame does not, is a scrap of somebody.
        low, high = xywh[:, :2], xywh[:, :2] + xywh[:, 2:]
        margin = TOUCHING / ZOOM
        scrap = (low < corner + margin) & (corner > 0)
        scrap |= (high > corner + size - margin) & (corner + size < np.subtract(frame[2:], margin))
        whole = ~scrap.any(axis=1)
        xywh, score, coarse = xywh[whole], detections.score[whole], found.detections
        # Where both looks found somebody, the closer one has the better box.
        apart = (
            iou(coarse.xywh[:, None], xywh[score >= SURE_SCORE]).max(axis=1, initial=0)
            < SAME_IOU / 2
        )
        xywh, score = np.vstack([coarse.xywh[apart], xywh]), np.append(coarse.score[apart], score)
        more = self.tidied(sample, found.pane, xywh, score)
        more.lighting, more.zoomed = found.lighting, True
        return more

    def tidied(self, sample: Sample, pane: Box, xywh: Floats, score: Floats) -> Found:
        order, frame = np.argsort(-score, kind="stable"), whole_frame(sample.grey)
        xywh = np.reshape([Box(*box).clipped(*frame[2:]) for box in xywh[order].tolist()], (-1, 4))
        keep = (xywh[:, 2:] > 0).all(axis=1) & ~_repeats(xywh, score[order])
        found = Found(sample, Detections(xywh[keep], score[order][keep]), pane, self.scorer)
        for row in found.detections.xywh:
            row[:] = completed(Box.of(row), found.pane_of(Box.of(row)))
        return found


def is_tiny(box: Box, sample: Sample) -> bool:
    """Too small for the networks in the usual picture."""
    return box.h < whole_frame(sample.grey).h / ZOOM / 3


def _repeats(xywh: Floats, score: Floats) -> Flags:
    """The boxes that show a person, or a part of one, whom a surer box shows already."""
    pairs = xywh[:, None], xywh[None]
    areas = xywh[:, 2:].prod(axis=1)
    nested = intersection(*pairs) > NESTED_SHARE * np.minimum(areas[:, None], areas[None])
    heights = xywh[:, 3]
    one_head = np.abs(xywh[:, None, 1] - xywh[:, 1]) < np.minimum(heights[:, None], heights) / 10
    half = np.abs(np.log(heights[:, None] / heights)) > -np.log(SAME_IOU)
    same = (iou(*pairs) > SAME_IOU) | (nested & ((score[:, None] < SURE_SCORE) | (one_head & half)))
    return np.asarray(np.tril(same, -1).any(axis=1))
