"""What a user has drawn on a room's picture: named zones, and a rectangle on the floor."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lectrack.errors import InputError
from lectrack.geometry import Floats, Polygon, inside
from lectrack.panorama import Pose
from lectrack.settings.movement import MovementSettings

MAX_FLOOR_METRES = 200
REACH_METRES = 10.0
"""Further than this outside the floor's rectangle, a pixel is too many metres to go by."""


@dataclass(frozen=True)
class Zone:
    name: str
    polygon: Polygon


@dataclass(frozen=True)
class Floor:
    """A rectangle on the floor, which turns places in the picture into metres."""

    corners: Polygon
    """Its four corners in the picture, in order round it."""
    width: float
    """Metres from the first corner to the second."""
    depth: float
    """Metres from the second corner to the third."""

    def __post_init__(self) -> None:
        if not all(0 < side <= MAX_FLOOR_METRES for side in (self.width, self.depth)):
            raise InputError(f"the floor's sides must be from 0 to {MAX_FLOOR_METRES} metres long")
        if not all(-1 <= value <= 2 for corner in self.corners for value in corner):
            raise InputError("the floor's corners must be fractions of the frame, not pixels")
        if len(self.corners) != 4 or not _convex(np.array(self.corners)):
            raise InputError("the floor needs four corners, in order round a rectangle")

    def metres(self, points: Floats) -> Floats:
        """Where (n, 2) fractions of the frame lie on the floor; NaN if out of its reach."""
        real = np.array([(0, 0), (self.width, 0), (self.width, self.depth), (0, self.depth)])
        homography = _basis(real) @ np.linalg.inv(_basis(np.array(self.corners)))
        mapped = points @ homography[:, :2].T + homography[:, 2]
        found = mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)
        far = (found < -REACH_METRES) | (found > real[2] + REACH_METRES)
        return np.where(far.any(axis=1, keepdims=True), np.nan, found)


@dataclass(frozen=True)
class Layout:
    zones: tuple[Zone, ...] = ()
    floor: Floor | None = None
    pose: Pose = field(default_factory=Pose)
    """From the lecture's panorama to the picture on which those are drawn."""
    aspect: float | None = None
    """That picture's height, in widths; by default the frame's."""
    rules: MovementSettings = field(default_factory=MovementSettings)

    def zones_at(self, places: Floats) -> NDArray[Any]:
        """For each of (n, 2) places, the names of the zones that hold it, or None."""
        names = np.full(len(places), None)
        for zone in self.zones:
            within = inside(zone.polygon, places)
            names[within] = [f"{it}; {zone.name}" if it else zone.name for it in names[within]]
        return names


def _basis(corners: Floats) -> Floats:
    """The projective map that takes the unit vectors and (1, 1, 1) to four points."""
    points = np.vstack([corners.T, np.ones(4)])
    return np.asarray(points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3]))


def _convex(corners: Floats) -> bool:
    side = np.roll(corners, -1, axis=0) - corners
    following = np.roll(side, -1, axis=0)
    turns = side[:, 0] * following[:, 1] - side[:, 1] * following[:, 0]
    return bool((turns > 1e-6).all() or (turns < -1e-6).all())
