"""One picture of a room, to which every frame of a moving camera is registered.

A point is the complex number x + iy, in widths of its picture. A pan, tilt and zoom is then a
multiplication and an addition: a similarity transform.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lectrack.geometry import Flags

Points = NDArray[np.complexfloating[Any, Any]]

UNMOVED = 0.01
"""Two views are the same if their corners lie no further apart than this, in widths."""


class Pose(NamedTuple):
    """Takes the points of one picture to those of another."""

    scale: complex = 1
    shift: complex = 0

    def __call__(self, points: Points) -> Points:
        return np.asarray(self.scale * points + self.shift)

    def after(self, first: Pose) -> Pose:
        return Pose(self.scale * first.scale, self.scale * first.shift + self.shift)

    @property
    def inverse(self) -> Pose:
        return Pose(1 / self.scale, -self.shift / self.scale)

    @property
    def reach(self) -> float:
        """How far it moves the corner of a frame that it moves most."""
        return float(np.abs(self(corners()) - corners()).max())


class Landmarks(NamedTuple):
    """SIFT features of a picture."""

    points: Points = np.zeros(0, complex)
    descriptors: NDArray[np.uint8] = np.zeros((0, 128), np.uint8)

    def among(self, chosen: Flags) -> Landmarks:
        return Landmarks(self.points[chosen], self.descriptors[chosen])


@dataclass(frozen=True)
class Panorama:
    """It has the frame's aspect. That of a fixed camera is the frame."""

    poses: Points
    """A `Pose` from each frame to the panorama, as a row; NaN where it is not registered."""
    landmarks: Landmarks = field(default_factory=Landmarks)
    """They are stored apart from the track."""

    @property
    def registered(self) -> Flags:
        return ~np.isnan(self.poses[:, 0])

    @property
    def fixed(self) -> bool:
        return bool((self.poses[self.registered] == Pose()).all())


def corners(aspect: float = 9 / 16) -> Points:
    """Of a frame that is `aspect` widths high."""
    return np.array([0, 1, 1 + aspect * 1j, aspect * 1j])
