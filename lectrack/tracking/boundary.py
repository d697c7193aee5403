"""The edge of the frame, where people leave and come back."""

import numpy as np
from numpy.typing import ArrayLike

from lectrack.geometry import Box, Flags, Floats, intersection

BAND = 1 / 13
"""The depth of the boundary, as a share of the frame's width or height."""
TOUCHING = 0.01
"""A box this close to an edge runs on beyond it."""
BODY_WIDTH = 0.4
"""Of somebody walking, in body heights."""


def completed(box: Box) -> Box:
    """A box cut off at the side, widened beyond the frame to hold the whole person."""
    width = max(box.w, BODY_WIDTH * box.h)
    if box.x < TOUCHING:
        return Box(box.x + box.w - width, box.y, width, box.h)
    return Box(box.x, box.y, width, box.h) if box.x + box.w > 1 - TOUCHING else box


def share_in_frame(xywh: ArrayLike, aspect: float) -> Floats:
    return np.asarray(intersection(xywh, (0, 0, 1, aspect)) / intersection(xywh, xywh))


def at_boundary(box: Box, aspect: float) -> bool:
    """TRTrack's equation 3, as a union of the edges.

    Most teachers are cut off by the bottom edge, and many by the top, without leaving. So those
    two edges count only when what is left in view lies wholly in their half of the frame.
    """
    top, bottom = box.y / aspect, (box.y + box.h) / aspect
    sideways = box.x < BAND or box.x + box.w > 1 - BAND
    return sideways or (bottom > 1 - BAND and top > 0.5) or (top < BAND and bottom < 0.5)


def cut_off(box: Box, aspect: float) -> bool:
    """Whether the frame's edge hides so much of a person that they cannot be told by their look."""
    sideways = box.x < TOUCHING or box.x + box.w > 1 - TOUCHING
    upright = box.y < TOUCHING or box.y + box.h > aspect - TOUCHING
    return sideways or (upright and at_boundary(box, aspect))


def band_changed(changed: Flags) -> bool:
    rows, columns = (max(round(side * BAND), 1) for side in changed.shape)
    return bool(changed.sum() > changed[rows:-rows, columns:-columns].sum())
