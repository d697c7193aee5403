"""A person's first and latest templates, and the gate that guards the latest."""

from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Box, Floats, Image, iou
from lectrack.models.base import Scorer, Tracker
from lectrack.settings.tracking import TrackingSettings
from lectrack.tracking.arrays import Array
from lectrack.tracking.scan.window_match import FAR_MATCH


@dataclass
class Template:
    tokens: Array
    """For the tracker."""
    features: Array
    """For TRSM."""


@dataclass
class Templates:
    first: Template
    latest: Template


@dataclass(frozen=True)
class TemplateTracker:
    """The learned tracker and TRSM at work on one person."""

    tracker: Tracker
    scorer: Scorer
    settings: TrackingSettings

    def enrol(self, image: Image, box: Box) -> Templates:
        box = box.scaled(image.shape[1])
        template = Template(self.tracker.template(image, box), self.scorer.describe(image, box))
        return Templates(template, template)

    def reliability(self, templates: Templates, image: Image, box: Box) -> float:
        """TRSM's score of a result."""
        return self._judged(templates, self.scorer.describe(image, box.scaled(image.shape[1])))

    def update(
        self, templates: Templates, image: Image, box: Box, confidence: float | None = None
    ) -> bool:
        """Make a result the latest template, but only if TRSM scores it above τ.

        A tracker without TRSM gives its own `confidence`, which must be more likely than not.
        """
        if confidence is not None and confidence <= 0.5:
            return False
        box = box.scaled(image.shape[1])
        result = self.scorer.describe(image, box)
        if confidence is None and self._judged(templates, result) <= self.settings.trsm_threshold:
            return False
        templates.latest = Template(self.tracker.template(image, box), result)
        return True

    def find(self, templates: Templates, image: Image, around: Box) -> tuple[Box, float] | None:
        """The person near where they are expected, and how sure both networks are of it.

        TRSM lowers the score but refuses no box: it doubts anybody who has turned round.
        """
        box, score = self._best(templates, image, around, 0.0)
        if box.area and score >= self.settings.return_threshold:
            return box, min(score, self.reliability(templates, image, box))
        return None

    def backtrack(self, templates: Templates, image: Image, box: Box) -> float:
        """TRTrack's equation 10, as S less λ: S is the confidence on the candidate alone."""
        alone = blank(image, box.scaled(image.shape[1]))
        return self._best(templates, alone, box, FAR_MATCH)[1] - self.settings.return_threshold

    def _best(
        self, templates: Templates, image: Image, around: Box, overlap: float
    ) -> tuple[Box, float]:
        height, width = image.shape[:2]
        around = around.scaled(width)
        found = self.tracker.propose(image, around, templates.first.tokens, templates.latest.tokens)
        scores = np.where(iou(found.xywh, around) >= overlap, found.score, 0)
        best = int(scores.argmax())
        return found.box(best).clipped(width, height).scaled(1 / width), float(scores[best])

    def _judged(self, templates: Templates, result: Floats) -> float:
        return self.scorer.score(templates.first.features, templates.latest.features, result)


def blank(image: Image, box: Box) -> Image:
    """TRTrack's equation 9: the image with everything outside a box of pixels set to 0."""
    x, y, w, h = box.clipped(image.shape[1], image.shape[0])
    region = np.s_[round(y) : round(y + h), round(x) : round(x + w)]
    blanked = np.zeros_like(image)
    blanked[region] = image[region]
    return blanked
