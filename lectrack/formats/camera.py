"""A virtual camera operator: the part of each frame to show, to follow the teacher calmly."""

from itertools import pairwise

import numpy as np

from lectrack.geometry import Flags, Floats, runs
from lectrack.trajectory import State, Trajectory

STEP_S = 0.1
"""The camera's path is worked out at this spacing."""
HEADROOM = 1.35
"""The view's height, in heights of the teacher."""
CLOSEST_ZOOM = 2.5
"""How much the smallest view magnifies, unless another is asked for."""
DEAD_ZONE = 0.15
"""How far the teacher may stray, as a share of the view, before the camera follows."""
PAN_S = 0.7
"""The standard deviation of the smoothing that starts and ends each pan."""
ZOOM_S = 1.5
"""The time taken to go wide or close."""
PATIENCE_S = 2.0
"""The camera holds through a shorter absence, and stays wide for a shorter appearance."""


def camera_path(
    trajectory: Trajectory, aspect: float | None = None, closest: float = CLOSEST_ZOOM
) -> Floats:
    """An xywh view for each frame, of the frame's shape or as many times wider than high.

    A close view lies inside the frame. The wide view holds all of it, so that slides stay whole.
    """
    frame = np.array([trajectory.width, trajectory.height], float)
    shape = frame if aspect is None else np.array([aspect, 1.0])
    wide, largest = shape * (frame / shape).max(), shape * (frame / shape).min()
    views = np.tile([*(frame - wide) / 2, *wide], (len(trajectory), 1))
    cuts = (np.diff(trajectory.shot) != 0) | np.diff(trajectory.state == State.CUT)
    visible = trajectory.visible
    for start, stop in pairwise([0, *(np.flatnonzero(cuts) + 1).tolist(), len(trajectory)]):
        time = trajectory.time[start:stop]
        for first, last in runs(_worth_following(time, visible[start:stop])):
            span = slice(start + first, start + last)
            close = _follow(trajectory, span, visible[span], largest, closest)
            since = time[first:last] - time[first] if first else np.inf
            until = time[last - 1] - time[first:last] if last < len(time) else np.inf
            nearness = np.clip(np.minimum(since, until) / ZOOM_S, 0, 1).reshape(-1, 1)
            views[span] += (close - views[span]) * nearness**2 * (3 - 2 * nearness)
    return views


def _worth_following(time: Floats, visible: Flags) -> Flags:
    follow = visible.copy()
    for first, stop in runs(~visible):
        follow[first:stop] = (
            first > 0 and stop < len(time) and time[stop] - time[first] < PATIENCE_S
        )
    for first, stop in runs(follow):
        enough = PATIENCE_S + ZOOM_S * ((first > 0) + (stop < len(time)))
        follow[first:stop] = first == 0 or time[stop - 1] - time[first] >= enough
    return follow


def _follow(
    trajectory: Trajectory, span: slice, seen: Flags, largest: Floats, closest: float
) -> Floats:
    time, frame = trajectory.time[span], np.array([trajectory.width, trajectory.height])
    boxes = trajectory.xywh[span][seen]
    zoom = (np.percentile(boxes[:, 2:], 90, axis=0) / largest).max() * HEADROOM
    size = np.minimum(largest * np.clip(zoom, 1 / closest, 1), frame)
    grid = np.arange(time[0], time[-1] + STEP_S, STEP_S)
    corner = []
    for axis in (0, 1):
        low = np.interp(grid, time[seen], boxes[:, axis])
        high = np.interp(grid, time[seen], boxes[:, axis] + boxes[:, axis + 2])
        centred = (low + high - size[axis]) / 2
        slack = DEAD_ZONE * size[axis]
        lazy = (_dragged(centred, slack) + _dragged(centred[::-1], slack)[::-1]) / 2
        # Calm gives way to keeping the teacher in the picture, and their head above all.
        kept = np.minimum(np.maximum(_smoothed(lazy, PAN_S), high - size[axis]), low)
        path = _smoothed(kept.clip(0, frame[axis] - size[axis]), PAN_S / 2)
        corner.append(np.interp(time, grid, path))
    return np.column_stack([*corner, np.tile(size, (len(time), 1))])


def _dragged(values: Floats, slack: float) -> Floats:
    """A point on a slack leash: it stays where it is until the values pull it."""
    at, result = float(values[0]), []
    for value in values.tolist():
        at = min(max(at, value - slack), value + slack)
        result.append(at)
    return np.array(result)


def _smoothed(values: Floats, seconds: float) -> Floats:
    reach = round(3 * seconds / STEP_S)
    bell = np.exp(-0.5 * np.linspace(-3, 3, 2 * reach + 1) ** 2)
    return np.convolve(np.pad(values, reach, "edge"), bell / bell.sum(), "valid")
