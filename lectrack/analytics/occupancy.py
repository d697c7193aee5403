"""How the teacher's time is spread over the room: zones, a heat map and its entropy."""

from dataclasses import dataclass

import numpy as np

from lectrack.analytics.layout import Zone
from lectrack.analytics.positions import Positions
from lectrack.geometry import Floats, inside, runs
from lectrack.trajectory import State, Trajectory

HEAT_SHAPE = (18, 32)
"""Rows and columns of the grid laid over the room's picture."""
VISIT_SECONDS = 1.0
"""A shorter stay is not a visit, and a shorter step outside does not end one."""


@dataclass(frozen=True)
class ZoneTime:
    zone: str
    seconds: float
    visits: int


def zone_time(trajectory: Trajectory, positions: Positions, zone: Zone) -> ZoneTime:
    """Walking out of the zone or the picture ends a visit; a cut or being hidden does not."""
    known = positions.placed | (trajectory.state == State.OUT_OF_VIEW)
    clock = np.append(0, np.cumsum(trajectory.durations[known]))
    within = inside(zone.polygon, positions.place[known])
    seconds = float(np.diff(clock)[within].sum())
    for a, b in runs(~within):
        within[a:b] = a > 0 and b < len(within) and clock[b] - clock[a] < VISIT_SECONDS
    visits = sum(bool(clock[b] - clock[a] >= VISIT_SECONDS) for a, b in runs(within))
    return ZoneTime(zone.name, seconds, visits)


def heat_map(trajectory: Trajectory, positions: Positions) -> Floats:
    """The seconds spent standing in each cell of the grid."""
    rows, columns = HEAT_SHAPE
    column, row = (positions.place[positions.placed] * (columns, rows)).astype(int).T
    seconds = trajectory.durations[positions.placed]
    return np.bincount(row * columns + column, seconds, rows * columns).reshape(HEAT_SHAPE) * 1.0


def entropy(heat: Floats) -> float | None:
    """In bits: 0 for one cell, and 1 more each time the cells evenly used are doubled."""
    if not heat.any():
        return None
    shares = heat[heat > 0] / heat.sum()
    return abs(float((shares * np.log2(shares)).sum()))


def heat_to_bytes(heat: Floats) -> bytes:
    return heat.astype("<f4").tobytes()


def heat_from_bytes(data: bytes) -> Floats:
    return np.frombuffer(data, "<f4").reshape(HEAT_SHAPE).astype(float)
