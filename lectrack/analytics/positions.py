"""From boxes to places in the room, and the frames on which those can be trusted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lectrack.analytics.layout import Layout
from lectrack.geometry import Flags, Floats, runs
from lectrack.panorama import Points
from lectrack.trajectory import Trajectory

Unit = Literal["frame", "m"]
"""Lengths are in widths of the room's picture, or in metres."""

FIXED_CAMERA_SECONDS = 2.0
"""In a track with no panorama, a camera that moves for longer than this is not fixed."""
LULL_SECONDS = 1.5
"""A camera that seems still for less than this, between two movements, has not come to rest."""
FEET_IN_VIEW = 0.995
"""A box that reaches below this fraction of the frame's height has its feet cut off."""
JUST_INSIDE = 1 - 1e-9
"""So that a zone drawn up to the picture's edge holds a box that is cut by that edge."""


@dataclass(frozen=True)
class Positions:
    """One row for each frame of a trajectory. What is not known is NaN."""

    feet: Floats
    """The bottom centre of the box, as fractions of the frame."""
    place: Floats
    """The feet as fractions of the room's picture, on which zones are drawn."""
    ground: Floats
    """The feet in `unit`, the same in both directions."""
    unit: Unit
    section: np.ndarray
    """Counts up at each cut, and at each pan that is not made up for."""

    @property
    def placed(self) -> Flags:
        return ~np.isnan(self.place[:, 0])

    @property
    def measured(self) -> Flags:
        return ~np.isnan(self.ground[:, 0])


def locate(trajectory: Trajectory, layout: Layout) -> Positions:
    """Without a panorama, pans are left out, and a camera that moves gives no place in the room."""
    x, y, w, h = trajectory.xywh.T.astype(float) / trajectory.width
    own_aspect, panorama = trajectory.height / trajectory.width, trajectory.panorama
    aspect, section = layout.aspect or own_aspect, trajectory.shot
    head, points = x + w / 2 + 1j * y, x + w / 2 + 1j * (y + h)
    feet, cut_off = _fractions(points, own_aspect), y + h > FEET_IN_VIEW * own_aspect
    floor, in_room = layout.floor, True
    if panorama is None:
        points[panning(trajectory)] = np.nan
        section = section + np.cumsum(trajectory.panning)
        in_room = float(trajectory.durations[trajectory.panning].sum()) <= FIXED_CAMERA_SECONDS
    else:
        scale, shift = panorama.poses.T
        head, points = scale * head + shift, scale * points + shift
        if not panorama.fixed:
            floor = floor if (~np.isnan(points) & ~cut_off).any() else None
            points, cut_off = _with_feet(head, points, cut_off), np.zeros_like(cut_off)
    points = layout.pose(points)  # It makes both parts of an unknown point NaN.
    ground = np.column_stack([points.real, points.imag])
    place = _fractions(points, aspect) if in_room else np.full_like(feet, np.nan)
    if floor is None or not in_room:
        return Positions(feet, place, ground, "frame", section)
    ground = floor.metres(ground / (1, aspect))
    ground[cut_off] = np.nan
    return Positions(feet, place, ground, "m", section)


def panning(trajectory: Trajectory) -> Flags:
    """The frames on which the camera moves, with the lulls within each pan."""
    moving, time = trajectory.panning.copy(), trajectory.time
    for a, b in runs(~moving):
        moving[a:b] = a > 0 and b < len(time) and time[b] - time[a] < LULL_SECONDS
    return moving


def _with_feet(head: Points, bottom: Points, cut_off: Flags) -> Points:
    """Feet that a moving frame cuts off lie a body's height below the head, not on its edge."""
    height = (bottom - head).imag
    whole, cut = (np.flatnonzero(~np.isnan(height) & it) for it in (~cut_off, cut_off))
    if len(cut):
        usual = np.interp(cut, whole, height[whole]) if len(whole) else 0.0
        height[cut] = np.maximum(usual, np.percentile(height[cut], 90))
    return np.asarray(head + 1j * height)


def _fractions(points: Points, aspect: float) -> Floats:
    return np.column_stack([points.real, points.imag / aspect]).clip(0, JUST_INSIDE)
