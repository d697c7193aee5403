"""How one picture differs from the next: a cut, a moving camera, or something moving in it."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Floats, Image
from lectrack.video.base import Frame

THUMBNAIL_WIDTH = 160
CHANGED_LEVELS = 9
"""Grey levels by which a thumbnail's pixel must change to be more than noise."""
CUT_CORRELATION = 0.7
"""Pictures that agree less than this, whatever the light and the camera did, are two shots."""
PAN_SHARE = 0.04
"""The least share of the picture that a moving camera changes."""
PAN_PIXELS = 0.25
"""The least that a moving camera shifts the thumbnail."""
FLAT_VARIANCE = 25.0
"""Added to variances, so that two blank pictures agree."""


@dataclass(frozen=True)
class Change:
    cut: bool
    panning: bool
    shift: Floats
    """How far the camera moved the picture, in x and y, as fractions of its width."""
    changed: Flags
    """The pixels of the thumbnail that changed by more than the light and the camera explain."""

    def share_in(self, xywh: Floats) -> Floats:
        """The changed share of each box, given in fractions of the picture's width."""
        parts = [_crop(self.changed, Box(*box)) for box in xywh.tolist()]
        return np.array([np.count_nonzero(part) / max(part.size, 1) for part in parts])


def thumbnail(grey: Image) -> Floats:
    height = max(round(THUMBNAIL_WIDTH * grey.shape[0] / grey.shape[1]), 1)
    small = cv2.resize(grey, (THUMBNAIL_WIDTH, height), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32)


def compare(before: Floats, after: Floats) -> Change:
    """The change between two thumbnails."""
    changed = _changed(before, after)
    if np.count_nonzero(changed) < PAN_SHARE * changed.size:
        return Change(False, False, np.zeros(2), changed)
    agreement = _correlation(before, after)
    moves = _scene_moves(before, after)
    if len(moves) and np.median(np.abs(moves).max(axis=1)) > PAN_PIXELS:
        shift = np.median(moves, axis=0)
        moved = cv2.warpAffine(
            before, np.c_[np.eye(2), shift], before.shape[::-1], borderMode=cv2.BORDER_REPLICATE
        ).astype(np.float32)
        if _correlation(moved, after) >= max(agreement - 0.01, CUT_CORRELATION):
            return Change(False, True, shift / THUMBNAIL_WIDTH, _changed(moved, after))
    return Change(agreement < CUT_CORRELATION, False, np.zeros(2), changed)


def sharpest_change(frames: Iterable[Frame], box: Box | None = None) -> int | None:
    """The frame that differs most from the one before it, within a box if one is given."""
    seen = [(frame.index, frame.grey(THUMBNAIL_WIDTH).astype(np.int16)) for frame in frames]
    if len(seen) < 2:
        return None
    parts = np.stack([grey if box is None else _crop(grey, box) for _, grey in seen])
    return seen[1 + int(np.abs(np.diff(parts, axis=0)).sum(axis=(1, 2)).argmax())][0]


def _crop(picture: np.ndarray, box: Box) -> np.ndarray:
    x, y, w, h = (side * picture.shape[1] for side in box)
    return picture[max(int(y), 0) : max(int(y + h) + 1, 0), max(int(x), 0) : max(int(x + w) + 1, 0)]


def _changed(before: Floats, after: Floats) -> Flags:
    gain = np.median((after[::8, ::8] + 1) / (before[::8, ::8] + 1))
    return np.asarray(np.abs(np.minimum(before * gain, 255) - after) > CHANGED_LEVELS)


def _correlation(a: Floats, b: Floats) -> float:
    a, b = a - a.mean(), b - b.mean()
    spread = np.sqrt(((a * a).mean() + FLAT_VARIANCE) * ((b * b).mean() + FLAT_VARIANCE))
    return float(((a * b).mean() + FLAT_VARIANCE) / spread)


def _scene_moves(before: Floats, after: Floats) -> Floats:
    """The optical flow on a grid over the whole picture, where there is texture to follow."""
    height, width = before.shape
    grid = np.mgrid[6:width:16, 6:height:13].reshape(2, -1).T.astype(np.float32)
    if not len(grid):
        return grid
    relit = cv2.convertScaleAbs(before, alpha=float((after.mean() + 1) / (before.mean() + 1)))
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        relit, after.astype(np.uint8), grid, grid.copy(), winSize=(9, 9), minEigThreshold=1e-3
    )
    return np.asarray((ends - grid)[found.ravel() == 1], dtype=float)
