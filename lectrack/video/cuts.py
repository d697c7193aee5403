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
CUT_CORRELATION, HELD_CORRELATION = 0.7, 0.45
"""Pictures that agree less are two shots: in general, and where their background moves as one."""
CAMERA_POINTS, CAMERA_SHARE = 10, 0.3
"""How many points, and what share of those followed, must move as one to be the background."""
PAN_SHARE = 0.04
"""The least share of the picture that a moving camera changes."""
PAN_PIXELS = 0.5
"""The least that a moving camera shifts a corner of the thumbnail."""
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
    camera = _camera_motion(before, after)
    if camera is None:
        return Change(_correlation(before, after) < CUT_CORRELATION, False, np.zeros(2), changed)
    height, width = before.shape
    corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)])
    moves = corners @ camera.T - corners[:, :2]
    if np.abs(moves).max() < PAN_PIXELS:
        return Change(_correlation(before, after) < HELD_CORRELATION, False, np.zeros(2), changed)
    warped = cv2.warpAffine(before, camera, (width, height), borderMode=cv2.BORDER_REPLICATE)
    moved = np.asarray(warped, np.float32)
    if _correlation(moved, after) < HELD_CORRELATION:
        return Change(_correlation(before, after) < CUT_CORRELATION, False, np.zeros(2), changed)
    return Change(False, True, moves.mean(axis=0) / width, _changed(moved, after))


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


def _camera_motion(before: Floats, after: Floats) -> Floats | None:
    """The shift, turn and zoom that most of the picture shares, if there is one."""
    height, width = before.shape
    grid = np.mgrid[6:width:16, 6:height:13].reshape(2, -1).T.astype(np.float32, order="C")
    if len(grid) < CAMERA_POINTS:
        return None
    relit = cv2.convertScaleAbs(before, alpha=float((after.mean() + 1) / (before.mean() + 1)))
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        relit, after.astype(np.uint8), grid, grid.copy(), winSize=(9, 9), minEigThreshold=1e-3
    )
    textured = found.ravel() == 1
    if textured.sum() < CAMERA_POINTS:
        return None
    motion, agreeing = cv2.estimateAffinePartial2D(
        grid[textured], ends[textured], ransacReprojThreshold=1, maxIters=50
    )
    shared = motion is not None and agreeing.sum() >= max(
        CAMERA_POINTS, CAMERA_SHARE * len(agreeing)
    )
    return np.asarray(motion, float) if shared else None
