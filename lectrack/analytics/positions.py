"""From boxes to places: where the teacher stands, and on which frames that can be trusted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lectrack.analytics.layout import Floor
from lectrack.geometry import Flags, Floats, runs
from lectrack.trajectory import Trajectory

Unit = Literal["frame", "m"]
"""Lengths are in widths of the frame, or in metres."""

FIXED_CAMERA_SECONDS = 2.0
"""A camera that moves for longer than this no longer matches the room's floor points."""
LULL_SECONDS = 1.5
"""A camera that seems still for less than this, between two movements, has not come to rest."""
FEET_IN_VIEW = 0.995
"""A box that reaches below this fraction of the frame's height has its feet cut off."""


@dataclass(frozen=True)
class Positions:
    """One row for each frame of a trajectory."""

    feet: Floats
    """The bottom centre of the box as fractions of the frame; NaN where there is no box."""
    steady: Flags
    """The teacher is in view and the camera is still."""
    ground: Floats
    """`feet` in `unit`, the same in both directions; NaN where it cannot be measured."""
    unit: Unit

    @property
    def measured(self) -> Flags:
        return self.steady & ~np.isnan(self.ground[:, 0])


def locate(trajectory: Trajectory, floor: Floor | None = None) -> Positions:
    """Places in metres if there is a floor and the camera is fixed, else in frame widths."""
    x, y, w, h = trajectory.xywh.T
    feet = np.stack([(x + w / 2) / trajectory.width, (y + h) / trajectory.height], axis=1)
    # Just short of 1, so that a zone drawn up to the frame's edge holds a box cut by that edge.
    feet = feet.astype(float).clip(0, 1 - 1e-9)
    steady = trajectory.visible & ~panning(trajectory)
    if floor is None or camera_moves(trajectory):
        return Positions(feet, steady, feet * (1, trajectory.height / trajectory.width), "frame")
    ground = floor.metres(feet)
    ground[feet[:, 1] > FEET_IN_VIEW] = np.nan
    return Positions(feet, steady, ground, "m")


def panning(trajectory: Trajectory) -> Flags:
    """The frames on which the camera moves, with the lulls within each pan."""
    moving, time = trajectory.panning.copy(), trajectory.time
    for a, b in runs(~moving):
        moving[a:b] = a > 0 and b < len(time) and time[b] - time[a] < LULL_SECONDS
    return moving


def camera_moves(trajectory: Trajectory) -> bool:
    return bool(trajectory.durations[trajectory.panning].sum() > FIXED_CAMERA_SECONDS)
