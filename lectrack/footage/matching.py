"""How two pictures of a room lie on each other: by optical flow if they are close, else by SIFT."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from lectrack.geometry import Flags, Floats, Image
from lectrack.panorama import Landmarks, Points, Pose
from lectrack.video.changes import CAMERA_POINTS, NOISE_LEVELS, edge_correlation, thumbnail

FEATURES = 500
MATCH_RATIO = 0.85
"""Lowe's test: the nearest descriptor must be this much nearer than the next."""
FLOW_ERROR = 0.002
MATCH_ERROR = 0.005
"""In widths, how far a point may lie from where the pose puts it."""
MOST_ZOOM = 8.0
MOST_ROLL = 0.2
"""In radians. A lecture's camera stays upright."""
STILL_SHARE = 0.005
"""A camera that moves changes more than this share of the background."""
SAME_EDGES = 0.7
"""Backgrounds whose edges correlate this well, as they lie, are the same view."""


@dataclass(eq=False)
class Background:
    """A frame, with a mask of the part that shows the room."""

    index: int
    grey: Image
    mask: Image

    @cached_property
    def landmarks(self) -> Landmarks:
        sift = cv2.SIFT.create(FEATURES, contrastThreshold=0.02)
        found, descriptors = sift.detectAndCompute(self.grey, self.mask)
        if not found:
            return Landmarks()
        points = _points(np.array([it.pt for it in found]), self.grey)
        return Landmarks(points, descriptors.astype(np.uint8))

    @cached_property
    def corners(self) -> Floats | None:
        found = cv2.goodFeaturesToTrack(self.grey, 120, 0.003, 12, mask=self.mask)
        return None if found is None else np.asarray(found[:, 0], np.float32)

    @cached_property
    def small(self) -> Floats:
        return thumbnail(self.grey)

    def shows_the_same_as(self, other: Background) -> bool:
        """Also where a bare wall has nothing to match."""
        if self.grey.shape != other.grey.shape:
            return False
        shared = thumbnail(self.mask & other.mask) == 255
        changed = np.abs(self.small - other.small)[shared] > NOISE_LEVELS
        return bool(changed.sum() < STILL_SHARE * shared.sum())

    def lies_on(self, other: Background) -> bool:
        """The same view, though the light or some of the room has changed."""
        if self.shows_the_same_as(other):
            return True
        if self.grey.shape != other.grey.shape:
            return False
        shared = thumbnail(self.mask & other.mask) == 255
        return edge_correlation(self.small, other.small, shared) > SAME_EDGES


def follow(before: Background, after: Background) -> Pose | None:
    """From a frame to one shortly before it, by optical flow."""
    if (starts := before.corners) is None or before.grey.shape != after.grey.shape:
        return None
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, after.grey, starts, starts.copy(), winSize=(15, 15), maxLevel=4
    )
    kept = found.ravel() == 1
    pair = (_points(np.asarray(it)[kept], after.grey) for it in (ends, starts))
    pose, agreeing = _fit(*pair, error=FLOW_ERROR)
    return pose if agreeing.sum() >= len(starts) / 4 else None


def match(seen: Landmarks, known: Landmarks) -> tuple[Pose | None, Flags]:
    """From one picture's landmarks to another's, and which of the first agree with that."""
    matched = np.zeros(len(seen.points), bool)
    if min(len(seen.points), len(known.points)) < CAMERA_POINTS:
        return None, matched
    ours, theirs = (it.descriptors.astype(np.float32) for it in (seen, known))
    squares = (theirs**2).sum(axis=1) - 2 * ours @ theirs.T + (ours**2).sum(axis=1, keepdims=True)
    rows, nearest = np.arange(len(ours)), squares.argmin(axis=1)
    least, squares[rows, nearest] = squares[rows, nearest], np.inf
    distinct = np.flatnonzero(least < MATCH_RATIO**2 * squares.min(axis=1))
    # SIFT gives some points twice, with two orientations, and they count once.
    distinct = distinct[np.unique(known.points[nearest[distinct]], return_index=True)[1]]
    pose, agreeing = _fit(seen.points[distinct], known.points[nearest[distinct]], error=MATCH_ERROR)
    matched[distinct[agreeing]] = pose is not None
    return pose, matched


def _fit(source: Points, target: Points, *, error: float) -> tuple[Pose | None, Flags]:
    if len(source) >= CAMERA_POINTS:
        matrix, agreeing = cv2.estimateAffinePartial2D(
            np.column_stack([source.real, source.imag]),
            np.column_stack([target.real, target.imag]),
            ransacReprojThreshold=error,
        )
        if matrix is not None and agreeing.sum() >= CAMERA_POINTS:
            pose = Pose(complex(*matrix[:, 0]), complex(*matrix[:, 2]))
            if (
                1 / MOST_ZOOM < abs(pose.scale) < MOST_ZOOM
                and abs(np.angle(pose.scale)) < MOST_ROLL
            ):
                return pose, agreeing.ravel() > 0
    return None, np.zeros(len(source), bool)


def _points(pixels: Floats, picture: Image) -> Points:
    return np.asarray((pixels + 0.5) @ np.array([1, 1j]) / picture.shape[1])
