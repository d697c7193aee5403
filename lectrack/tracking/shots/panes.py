"""Tells a camera's picture from computer graphics: slides, titles, black, and bars round a pane.

A camera's picture is full of soft shading. Graphics are exactly flat between hard edges.
"""

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Image, intersection
from lectrack.video.changes import NOISE_LEVELS, THUMBNAIL_WIDTH, part_of

FLAT_LEVELS = 2
"""Pixels that differ by no more than this are the same colour, but for compression."""
SHADING = 0.12
"""A camera's picture has soft shading, away from any edge, on at least this share of it."""
BORDER_SHARE = 0.7
"""The share of a pane's side along which flat colour must meet something else."""
BORDER_ROWS = 64
"""A side is examined in this many places at most."""


def whole_frame(picture: np.ndarray) -> Box:
    return Box(0, 0, 1, picture.shape[0] / picture.shape[1])


def bounds_of(box: Box, pane: Box, frame: Box) -> Box:
    """Somebody beside the pane is bounded by the frame."""
    return pane if intersection(box, pane) else frame


def shows_graphics(shaded: Flags, pane: Box) -> bool:
    return bool(part_of(shaded, pane).mean() < SHADING)


def find_pane(grey: Image, shaded: Flags, live: Flags, known: Box) -> Box:
    """The rectangle that holds the camera's picture, given the thumbnail's moving pixels.

    If the motion shows none, the pane that is `known` stays while its borders do.
    """
    whole = whole_frame(grey)
    cores = [_core(shaded, blob) for blob in sorted(blobs(live, 5), key=lambda b: b.area)[-1:]]
    if known != whole:
        cores.append(_shrunk(known))
    panes = (_enclosing(grey, shaded, core) for core in cores)
    return next((pane for pane in panes if pane != whole), whole)


def blobs(flags: Flags, reach: int) -> list[Box]:
    """A box round each group of pixels that lie within `reach` of one another."""
    joined = cv2.morphologyEx(
        flags.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8)
    )
    rows = cv2.connectedComponentsWithStats(joined)[2][1:, :4] / flags.shape[1]
    return [Box(*row) for row in rows.tolist()]


def _core(shaded: Flags, motion: Box) -> Box:
    """A box round some motion and the shading that adjoins it: both lie within one pane."""
    dense = cv2.blur(shaded.astype(np.float32), (5, 5)) > BORDER_SHARE
    near = np.array([motion, *(blob for blob in blobs(dense, 25) if intersection(blob, motion))])
    low, high = near[:, :2].min(axis=0), (near[:, :2] + near[:, 2:]).max(axis=0)
    return _shrunk(Box(*low, *(high - low)))


def _shrunk(box: Box) -> Box:
    """By a pixel and a half of the thumbnail, within which a border may lie."""
    margin = min(1.5 / THUMBNAIL_WIDTH, box.w / 4, box.h / 4)
    return Box(box.x + margin, box.y + margin, box.w - 2 * margin, box.h - 2 * margin)


def _enclosing(grey: Image, shaded: Flags, core: Box) -> Box:
    """The nearest borders round a box, if a camera's picture is within and graphics beyond."""
    width, whole = grey.shape[1], whole_frame(grey)
    x, y, w, h = core.scaled(width)
    left, top, right, bottom = inner = [round(edge) for edge in (x, y, x + w, y + h)]
    for _ in range(2):
        left, right = _borders(grey[top:bottom], inner[0], inner[2])
        top, bottom = _borders(grey.T[left:right], inner[1], inner[3])
    pane, beyond = Box(left, top, right - left, bottom - top), np.ones(grey.shape, bool)
    beyond[top:bottom, left:right] = False
    framed = beyond.any() and shaded[beyond].mean() < SHADING <= shaded[~beyond].mean()
    return pane.scaled(1 / width) if framed else whole


def _borders(rows: Image, start: int, stop: int) -> tuple[int, int]:
    """The columns, outside `start` to `stop`, at which a picture begins and ends."""
    length = rows.shape[1]
    if length < 16 or not len(rows):
        return 0, length
    pixels = rows[:: 1 + len(rows) // BORDER_ROWS].astype(np.int16)
    colour = np.sort(pixels, axis=0)[len(pixels) // 2]

    def share_like(own: slice, other: slice) -> np.ndarray:
        return np.asarray((np.abs(pixels[:, other] - colour[own]) <= FLAT_LEVELS).mean(axis=0))

    # Scaling and ringing blur a border, so each side is read two pixels from it.
    near, far = np.s_[:-4], np.s_[4:]
    flat = share_like(np.s_[:], np.s_[:]) >= BORDER_SHARE
    begins = np.flatnonzero(flat[near] & (share_like(near, far) <= 1 - BORDER_SHARE)) + 2
    ends = np.flatnonzero(flat[far] & (share_like(far, near) <= 1 - BORDER_SHARE)) + 2
    return int(begins[begins <= start].max(initial=0)), int(ends[ends >= stop].min(initial=length))


def shading(grey: Image) -> Flags:
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    near_an_edge = cv2.dilate(spread, np.ones((5, 5), np.uint8)) > 4 * NOISE_LEVELS
    return np.asarray((spread >= FLAT_LEVELS) & ~near_an_edge)
