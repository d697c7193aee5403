"""Box losses. Boxes are (..., 4) tensors of centre x, centre y, width and height."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

BoxLoss = Callable[[Tensor, Tensor], Tensor]
"""Takes predicted and true boxes, and gives one loss for each pair."""

SHAPE_POWER = 4
"""SIoU's ε: the higher it is, the less a small error of shape counts."""
ALPHA = 3.0
"""The power of alpha-IoU."""
L1_WEIGHT = 5.0
OVERLAP_WEIGHT = 2.0
_TINY = 1e-9


def _corners(box: Tensor) -> tuple[Tensor, Tensor]:
    return box[..., :2] - box[..., 2:] / 2, box[..., :2] + box[..., 2:] / 2


def _shared_and_union(box: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    (low, high), (true_low, true_high) = _corners(box), _corners(truth)
    shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(-1)
    return shared, box[..., 2:].prod(-1) + truth[..., 2:].prod(-1) - shared + _TINY


def _closure(box: Tensor, truth: Tensor) -> Tensor:
    """The width and height of the smallest box that holds both."""
    (low, high), (true_low, true_high) = _corners(box), _corners(truth)
    return high.maximum(true_high) - low.minimum(true_low) + _TINY


def iou(box: Tensor, truth: Tensor) -> Tensor:
    shared, union = _shared_and_union(box, truth)
    return shared / union


def iou_loss(box: Tensor, truth: Tensor) -> Tensor:
    return 1 - iou(box, truth)


def giou_loss(box: Tensor, truth: Tensor) -> Tensor:
    """Adds the share of the closure that neither box covers."""
    shared, union = _shared_and_union(box, truth)
    return 2 - shared / union - union / _closure(box, truth).prod(-1)


def diou_loss(box: Tensor, truth: Tensor) -> Tensor:
    """Adds the squared distance of the centres over the closure's squared diagonal."""
    distance = (box[..., :2] - truth[..., :2]).square().sum(-1)
    return iou_loss(box, truth) + distance / _closure(box, truth).square().sum(-1)


def ciou_loss(box: Tensor, truth: Tensor) -> Tensor:
    """Adds to DIoU a penalty on the difference in aspect."""
    angles = torch.atan2(truth[..., 2], truth[..., 3]) - torch.atan2(box[..., 2], box[..., 3])
    aspect = (2 / math.pi * angles).square()
    return diou_loss(box, truth) + aspect.square() / (iou_loss(box, truth) + aspect + _TINY)


def alpha_iou_loss(box: Tensor, truth: Tensor, alpha: float = ALPHA) -> Tensor:
    """(1 − IoU^α) / α, which moves the gradient towards boxes that are nearly right."""
    return (1 - iou(box, truth).pow(alpha)) / alpha


def angle_cost(box: Tensor, truth: Tensor) -> Tensor:
    """η: 0 when the centres lie along an axis, 1 when they lie on a diagonal.

    1 − 2 sin²(arcsin ξ − π/4) is sin 2α, which needs no arcsine and so has no infinite slope.
    """
    gap = (box[..., :2] - truth[..., :2]).abs()
    return 2 * gap.prod(-1) / (gap.square().sum(-1) + _TINY)


def distance_cost(box: Tensor, truth: Tensor) -> Tensor:
    rho = ((box[..., :2] - truth[..., :2]) / _closure(box, truth)).square()
    rate = 2 - angle_cost(box, truth)
    return (1 - torch.exp(-rate[..., None] * rho)).sum(-1)


def shape_cost(box: Tensor, truth: Tensor) -> Tensor:
    omega = (box[..., 2:] - truth[..., 2:]).abs() / (box[..., 2:].maximum(truth[..., 2:]) + _TINY)
    return (1 - torch.exp(-omega)).pow(SHAPE_POWER).sum(-1)


def siou_loss(box: Tensor, truth: Tensor) -> Tensor:
    return iou_loss(box, truth) + (distance_cost(box, truth) + shape_cost(box, truth)) / 2


def tracker_loss(box: Tensor, truth: Tensor, overlap: BoxLoss = siou_loss) -> Tensor:
    """5·L1 + 2·SIoU, for boxes in fractions of the search region."""
    return L1_WEIGHT * (box - truth).abs().mean(-1) + OVERLAP_WEIGHT * overlap(box, truth)


BOX_LOSSES: dict[str, BoxLoss] = {
    "iou": iou_loss,
    "giou": giou_loss,
    "diou": diou_loss,
    "ciou": ciou_loss,
    "siou": siou_loss,
    "alpha-iou": alpha_iou_loss,
}
