"""The measures of single-object tracking, by the conventions of each benchmark's own toolkit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lectrack.geometry import Floats, iou

IOU_STEPS = np.linspace(0, 1, 21)
PIXEL_STEPS = np.arange(51.0)
SIZE_STEPS = PIXEL_STEPS / 100
"""Centre errors in fractions of the true width and height."""
REPORTED_STEP = 20
"""Precision is quoted at 20 pixels, and normalised precision at 0.2."""


@dataclass(frozen=True)
class Curves:
    """The share of frames within each threshold."""

    success: Floats
    precision: Floats
    normalised_precision: Floats
    overlaps: Floats
    """The IoU of each frame after the first."""

    def figures(self) -> dict[str, float]:
        return {
            "AUC": float(self.success.mean()),
            "P": float(self.precision[REPORTED_STEP]),
            "Pnorm": float(self.normalised_precision[REPORTED_STEP]),
            "AO": float(self.overlaps.mean()),
            "SR50": float((self.overlaps > 0.5).mean()),
            "SR75": float((self.overlaps > 0.75).mean()),
        }


def measure(boxes: Floats, truth: Floats) -> Curves | None:
    """Frame 1 counts as right, and frames with no true box do not count. A NaN box is a miss.

    Without a true box after the first there is nothing to measure.
    """
    known = ~np.isnan(truth[:, 0])
    if not known[1:].any():
        return None
    boxes = np.concatenate([truth[:1], boxes[1:]])[known]
    truth = truth[known]
    overlaps = np.minimum(iou(boxes, truth), 1)
    gap = boxes[:, :2] + boxes[:, 2:] / 2 - truth[:, :2] - truth[:, 2:] / 2
    return Curves(
        (overlaps[:, None] > IOU_STEPS).mean(0),
        (np.hypot(*gap.T)[:, None] <= PIXEL_STEPS).mean(0),
        (np.hypot(*(gap / truth[:, 2:]).T)[:, None] <= SIZE_STEPS).mean(0),
        overlaps[int(known[0]) :],
    )


def combine(sequences: Sequence[Curves]) -> Curves:
    """Curves weigh each sequence alike, as OTB does; AO and SR each frame, as GOT-10k does."""
    return Curves(
        np.mean([curves.success for curves in sequences], 0),
        np.mean([curves.precision for curves in sequences], 0),
        np.mean([curves.normalised_precision for curves in sequences], 0),
        np.concatenate([curves.overlaps for curves in sequences]),
    )
