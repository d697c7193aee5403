"""Stops, and the transitions between them. Nothing is measured across a cut or an absence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lectrack.analytics.positions import Positions, Unit
from lectrack.geometry import Floats, Ints, runs
from lectrack.settings.movement import METRES_PER_WIDTH, MovementSettings
from lectrack.trajectory import Trajectory

SAMPLE_SECONDS = 0.2
SMOOTHING_SAMPLES = 5
"""A median, then a mean, over this many samples take the jitter out of the box."""
BRIDGE_SECONDS = 1.5
"""Being hidden for less than this, as when someone walks past, does not end a stop."""


@dataclass(frozen=True)
class Move:
    kind: Literal["stop", "transition"]
    start: float
    end: float
    distance: float
    """The length of the path walked, in the positions' unit."""

    @property
    def seconds(self) -> float:
        return self.end - self.start


def moves(trajectory: Trajectory, positions: Positions, rules: MovementSettings) -> list[Move]:
    """The stops and transitions of a lecture, in order."""
    found: list[Move] = []
    ends = trajectory.time + trajectory.durations
    for frames in _unbroken(trajectory, positions):
        start, end = trajectory.time[frames[0]], ends[frames[-1]]
        times = np.linspace(start, end, max(round((end - start) / SAMPLE_SECONDS), 1) + 1)
        path = np.stack(
            [np.interp(times, trajectory.time[frames], v) for v in positions.ground[frames].T], 1
        )
        found += _split(times, _smoothed(path), positions.unit, rules)
    return found


def _unbroken(trajectory: Trajectory, positions: Positions) -> list[Ints]:
    """The measured frames, in groups within which places can be compared."""
    frames = np.flatnonzero(positions.measured)
    waited = np.diff(trajectory.time[frames]) > BRIDGE_SECONDS
    breaks = (waited & (np.diff(frames) > 1)) | (np.diff(positions.section[frames]) != 0)
    groups = np.split(frames, np.flatnonzero(breaks) + 1)
    return [group for group in groups if len(group) > 1]


def _smoothed(path: Floats) -> Floats:
    half = SMOOTHING_SAMPLES // 2
    for average in (np.median, np.mean):
        padded = np.concatenate([path[[0] * half], path, path[[-1] * half]])
        path = average(sliding_window_view(padded, SMOOTHING_SAMPLES, axis=0), axis=-1)
    return path


def _split(times: Floats, path: Floats, unit: Unit, rules: MovementSettings) -> Iterator[Move]:
    metres = 1 if unit == "m" else METRES_PER_WIDTH
    steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
    walking = steps * metres > rules.walking_speed * np.diff(times)
    for a, b in runs(walking):
        if np.hypot(*(path[a : b + 1] - path[a]).T).max() * metres < rules.shortest_walk:
            walking[a:b] = False
    stopped = np.zeros_like(walking)
    for a, b in runs(~walking):
        stopped[a:b] = times[b] - times[a] >= rules.stop_seconds
    for a, b in sorted(runs(stopped) + runs(~stopped)):
        if stopped[a]:
            yield Move("stop", float(times[a]), float(times[b]), 0.0)
        elif walking[a:b].any():
            first, last = a + np.flatnonzero(walking[a:b])[[0, -1]]
            distance = float(steps[a:b][walking[a:b]].sum())
            yield Move("transition", float(times[first]), float(times[last + 1]), distance)
