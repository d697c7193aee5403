"""A picture of the whole room, stitched from frames of a registered lecture."""

from collections.abc import Callable

import cv2
import numpy as np

from lectrack.geometry import Image
from lectrack.panorama import Points, Pose
from lectrack.trajectory import Trajectory

MOST_FRAMES = 8
CANDIDATES = 400
GRID = 48
"""Coverage is judged at this many points across."""


def stitch(
    track: Trajectory, pose: Pose, aspect: float, width: int, frame_at: Callable[[float], Image]
) -> Image:
    """`pose` leads from the track's panorama to the picture, which is `aspect` widths high."""
    picture = np.zeros((round(width * aspect), width, 3), np.uint8)
    for frame, to_picture in reversed(_covering(track, pose, aspect)):
        image = frame_at(float(track.time[frame]))
        scale, shift = to_picture.scale * width / image.shape[1], to_picture.shift * width
        matrix = np.array(
            [[scale.real, -scale.imag, shift.real], [scale.imag, scale.real, shift.imag]]
        )
        size = width, len(picture)
        cv2.warpAffine(image, matrix, size, picture, borderMode=cv2.BORDER_TRANSPARENT)
    return picture


def _covering(track: Trajectory, pose: Pose, aspect: float) -> list[tuple[int, Pose]]:
    """A few frames that cover the picture between them, the one that covers most first."""
    usable = track.panorama.registered & track.visible if track.panorama else track.visible
    frames = np.flatnonzero(usable)
    frames = frames[:: 1 + len(frames) // CANDIDATES] if len(frames) else np.zeros(1, int)
    frames = np.roll(frames, len(frames) // 2)  # Of frames that are as good, the middle one.
    known = track.panorama if usable.any() else None
    poses = [pose.after(Pose(*known.poses[it]) if known else Pose()) for it in frames]
    steps = (np.arange(GRID) + 0.5) / GRID
    grid: Points = (steps[:, None] + 1j * aspect * steps).ravel()
    seen = np.array([it.inverse(grid) for it in poses])
    covers = (abs(seen.real - 0.5) < 0.5) & (
        abs(seen.imag * track.width / track.height - 0.5) < 0.5
    )
    sharp, chosen = np.where(track.panning[frames], 0.5, 1), list[int]()
    while len(chosen) < MOST_FRAMES and (not chosen or covers.sum(axis=1).max() > GRID / 2):
        chosen.append(int((covers.sum(axis=1) * sharp).argmax()))
        covers &= ~covers[chosen[-1]]
    return [(int(frames[index]), poses[index]) for index in chosen]
