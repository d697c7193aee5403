"""How one picture differs from the next: the camera moved, something moved in it, or it was cut."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from lectrack.geometry import Box, Flags, Floats, Image
from lectrack.video.base import Frame

THUMBNAIL_WIDTH = 160
NOISE_LEVELS = 9
"""Grey levels by which a thumbnail's pixel must change to be more than noise."""
PAN_SHARE = 0.04
"""The least share of the pane that a moving camera changes."""
CUT_CONTINUITY = 0.42
"""Pictures whose edges correlate less than this belong to two shots."""
CAMERA_POINTS = 10
"""How many points must move as one to be taken for the background."""


@dataclass(frozen=True)
class Change:
    changed: Flags
    """The pixels of the thumbnail that changed by more than the light and the camera explain."""
    shift: tuple[float, float] = (0.0, 0.0)
    """How far the camera moved the picture, as fractions of the frame's width."""
    panning: bool = False
    cut: int | None = None
    """The first frame of a new shot."""
    zoom: float = 1.0
    """How much the camera enlarged the picture."""

    def share_in(self, xywh: Floats) -> Floats:
        """The changed share of each box."""
        parts = [part_of(self.changed, Box(*box)) for box in xywh.tolist()]
        return np.array([np.count_nonzero(part) / max(part.size, 1) for part in parts])


def part_of(picture: np.ndarray, box: Box) -> np.ndarray:
    """A view of the pixels that a box touches."""
    x, y, w, h = box.scaled(picture.shape[1])
    rows = slice(max(int(y), 0), max(int(y + h + 0.99), 0))
    return picture[rows, max(int(x), 0) : max(int(x + w + 0.99), 0)]


def thumbnail(grey: Image) -> Floats:
    height = max(round(THUMBNAIL_WIDTH * grey.shape[0] / grey.shape[1]), 1)
    small = cv2.resize(grey, (THUMBNAIL_WIDTH, height), interpolation=cv2.INTER_AREA)
    return small.astype(np.float32)


def compare(before: Floats, after: Floats, pane: Box) -> Change:
    """The change between two thumbnails. The camera's motion is measured within the pane."""
    changed = _changed(before, after)
    old, new = part_of(before, pane), part_of(after, pane)
    if part_of(changed, pane).mean() < PAN_SHARE or (camera := _camera_motion(old, new)) is None:
        return Change(changed)
    height, width = old.shape
    corners = np.array([(0, 0, 1), (width, 0, 1), (0, height, 1), (width, height, 1)])
    moves = corners @ camera.T - corners[:, :2]
    if not np.abs(moves).max().round():
        return Change(changed)
    moved = cv2.warpAffine(old, camera, (width, height), borderMode=cv2.BORDER_REPLICATE)
    part_of(changed, pane)[:] = _changed(np.asarray(moved, np.float32), new)
    dx, dy = (moves.mean(axis=0) / THUMBNAIL_WIDTH).tolist()
    return Change(changed, (dx, dy), panning=True, zoom=float(np.hypot(*camera[0, :2])))


def continues(before: Floats, after: Floats, pane: Box, live: Flags) -> bool:
    """Whether the edges of two thumbnails agree, as they do within a shot.

    They may correlate as they lie in the pane or its `live` part, or after following dense optical
    flow. So neither a pan nor a new slide breaks a shot.
    """
    before, after, live = (part_of(picture, pane) for picture in (before, after, live))
    old, new = _edges(before), _edges(after)
    found = [_correlation(old, new), _correlation(old[live], new[live]) if live.any() else 0]
    if max(found) < CUT_CONTINUITY and min(after.shape) >= 32:
        pair = (cv2.convertScaleAbs(p, alpha=128 / float(p.mean() + 1)) for p in (after, before))
        follower = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        follower.setFinestScale(1)
        flow = follower.calc(*pair, None)  # type: ignore[call-overload]
        flow += np.moveaxis(np.indices(after.shape)[::-1], 0, -1)
        followed = cv2.remap(old, flow[..., 0], flow[..., 1], cv2.INTER_LINEAR)
        found.append(_correlation(np.asarray(followed, np.float32), new))
    return max(found) >= CUT_CONTINUITY


def edge_correlation(before: Floats, after: Floats, within: Flags | None = None) -> float:
    old, new = _edges(before), _edges(after)
    return _correlation(old, new) if within is None else _correlation(old * within, new * within)


def sharpest_change(frames: Iterable[Frame], box: Box) -> int | None:
    """The frame that differs most, within a box, from the one before it."""
    seen = [(frame.index, frame.grey(THUMBNAIL_WIDTH).astype(np.int16)) for frame in frames]
    if len(seen) < 2:
        return None
    parts = np.stack([part_of(grey, box) for _, grey in seen])
    return seen[1 + int(np.abs(np.diff(parts, axis=0)).sum(axis=(1, 2)).argmax())][0]


def _changed(before: Floats, after: Floats) -> Flags:
    gains = np.sort((after[::8, ::8] + 1) / (before[::8, ::8] + 1), axis=None)
    gain = (gains[(len(gains) - 1) // 2] + gains[len(gains) // 2]) / 2  # np.median is far slower.
    return np.asarray(np.abs(np.minimum(before * gain, 255) - after) > NOISE_LEVELS)


def _edges(picture: Floats) -> Floats:
    """Band-passed and compressed, so that a few strong edges do not outvote all the rest."""
    detail = cv2.GaussianBlur(picture, (0, 0), 0.8) - cv2.GaussianBlur(picture, (0, 0), 2.4)
    return np.asarray(np.tanh(detail / NOISE_LEVELS))


def _correlation(a: Floats, b: Floats) -> float:
    """Near 0 where there is next to nothing to compare."""
    blank = 1 / NOISE_LEVELS**3
    return float((a * b).mean() / np.sqrt(((a * a).mean() + blank) * ((b * b).mean() + blank)))


@lru_cache(16)
def _grid(height: int, width: int) -> Floats:
    points = np.meshgrid(np.linspace(4, width - 5, 10), np.linspace(4, height - 5, 7))
    return np.stack(points, axis=-1, dtype=np.float32).reshape(-1, 2)


def _camera_motion(before: Floats, after: Floats) -> Floats | None:
    """The shift, turn and zoom that much of the picture shares, if there is one."""
    grid = _grid(*before.shape)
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
    shared = motion is not None and agreeing.sum() >= max(CAMERA_POINTS, len(agreeing) / 3)
    return np.asarray(motion, float) if shared else None
