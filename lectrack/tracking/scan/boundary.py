"""The edge of the pane, where people leave and come back."""

import numpy as np
from numpy.typing import ArrayLike

from lectrack.geometry import Box, Flags, Floats, intersection
from lectrack.video.changes import part_of

BAND = 1 / 13
"""The depth of the boundary, as a share of the pane's width or height."""
TOUCHING = 0.01
"""A box within this share of the pane's width from an edge runs on beyond it."""
BODY_WIDTH = 0.4
"""Of somebody walking, in body heights."""
LEAVING_SHARE = 0.6
"""Somebody with less than this share of their box in the pane is on their way out."""


def completed(box: Box, pane: Box) -> Box:
    """A box cut off at the side, widened beyond the pane to hold the whole person."""
    width, (left, _, right, _) = max(box.w, BODY_WIDTH * box.h), _edges(box, pane)
    if left < TOUCHING:
        return Box(box.x + box.w - width, box.y, width, box.h)
    return Box(box.x, box.y, width, box.h) if right > 1 - TOUCHING else box


def share_in_pane(xywh: ArrayLike, pane: Box) -> Floats:
    return np.asarray(intersection(xywh, pane) / intersection(xywh, xywh))


def at_boundary(box: Box, pane: Box) -> bool:
    """TRTrack's equation 3, as a union of the edges.

    Most teachers are cut off by the bottom edge, and many by the top, without leaving. So those
    two edges count only when what is left in view is no taller than it is wide.
    """
    left, top, right, bottom = _edges(box, pane)
    scrap = box.h < box.w and (min(top, 1 - bottom) < BAND) and bottom - top < 0.5
    return left < BAND or right > 1 - BAND or scrap


def cut_off(box: Box, pane: Box) -> bool:
    """Whether a side of the pane hides a part of the person."""
    left, _, right, _ = _edges(box, pane)
    return left < TOUCHING or right > 1 - TOUCHING


def in_band(changed: Flags, pane: Box) -> int:
    """TRTrack's equation 8: how many changed pixels lie in the boundary band."""
    depth_x, depth_y = BAND * pane.w, BAND * pane.h
    within = Box(pane.x + depth_x, pane.y + depth_y, pane.w - 2 * depth_x, pane.h - 2 * depth_y)
    return int(part_of(changed, pane).sum() - part_of(changed, within).sum())


def _edges(box: Box, pane: Box) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, as shares of the pane."""
    left, top = (box.x - pane.x) / pane.w, (box.y - pane.y) / pane.h
    return left, top, left + box.w / pane.w, top + box.h / pane.h
