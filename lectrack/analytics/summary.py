"""One lecture in a few figures. They are stored, so that trends need no trajectory."""

from collections import Counter
from dataclasses import dataclass, fields

import numpy as np

from lectrack.analytics.layout import Layout
from lectrack.analytics.movement import moves
from lectrack.analytics.occupancy import ZoneTime, entropy, heat_map, heat_to_bytes, zone_time
from lectrack.analytics.positions import Unit, locate, panning
from lectrack.trajectory import UNCERTAIN_SCORE, State, Trajectory


@dataclass(frozen=True)
class Summary:
    unit: Unit
    seconds: float
    in_view_seconds: float
    measured_seconds: float
    """The part of the time in view on which stops and distance rest."""
    placed_seconds: float
    """The part of the time in view on which zones, the heat map and entropy rest."""
    panning_seconds: float
    uncertain_seconds: float
    out_of_view_seconds: float
    occluded_seconds: float
    cut_seconds: float
    absent_seconds: float
    damaged_seconds: float
    exits: int
    occlusions: int
    cuts: int
    stops: int
    stop_seconds: float
    longest_stop_seconds: float
    transitions: int
    transition_seconds: float
    distance: float
    entropy: float | None
    heat: bytes
    """Read it with `occupancy.heat_from_bytes`."""
    zones: tuple[ZoneTime, ...]

    def columns(self) -> dict[str, object]:
        """Every field but `heat` and `zones`."""
        names = [field.name for field in fields(self) if field.name not in ("heat", "zones")]
        return {name: getattr(self, name) for name in names}


def during_class(trajectory: Trajectory) -> Trajectory:
    ran = trajectory.class_time
    return trajectory.excerpt(ran.start, ran.end) if ran else trajectory


def summarise(trajectory: Trajectory, layout: Layout) -> Summary:
    """Over the time of the class, if the track has one. Leaving at its end is then no exit."""
    whole, trajectory = trajectory, during_class(trajectory)
    positions = locate(trajectory, layout)
    durations = trajectory.durations
    seconds_in = np.bincount(trajectory.state, durations, len(State)).astype(float).tolist()
    absences = Counter(absence.state for absence in trajectory.absences())
    if whole.class_time and trajectory.visible.any():
        last = np.flatnonzero(trajectory.visible)[-1] + 1
        absences.subtract(
            it.state
            for it in trajectory.absences()
            if it.first >= last and it.state is State.OUT_OF_VIEW
        )
    found = moves(trajectory, positions, layout.rules)
    stops = [move.seconds for move in found if move.kind == "stop"]
    transitions = [move for move in found if move.kind == "transition"]
    heat = heat_map(trajectory, positions)
    return Summary(
        unit=positions.unit,
        seconds=trajectory.duration,
        in_view_seconds=seconds_in[State.OBSERVED] + seconds_in[State.INTERPOLATED],
        measured_seconds=float(durations[positions.measured].sum()),
        placed_seconds=float(durations[positions.placed].sum()),
        panning_seconds=float(durations[panning(trajectory)].sum()),
        uncertain_seconds=float(durations[trajectory.score < UNCERTAIN_SCORE].sum()),
        out_of_view_seconds=seconds_in[State.OUT_OF_VIEW],
        occluded_seconds=seconds_in[State.OCCLUDED],
        cut_seconds=seconds_in[State.CUT],
        absent_seconds=seconds_in[State.ABSENT],
        damaged_seconds=seconds_in[State.DAMAGED],
        exits=absences[State.OUT_OF_VIEW],
        occlusions=absences[State.OCCLUDED],
        cuts=absences[State.CUT],
        stops=len(stops),
        stop_seconds=sum(stops, 0.0),
        longest_stop_seconds=max(stops, default=0.0),
        transitions=len(transitions),
        transition_seconds=sum((move.seconds for move in transitions), 0.0),
        distance=sum((move.distance for move in transitions), 0.0),
        entropy=entropy(heat),
        heat=heat_to_bytes(heat),
        zones=tuple(zone_time(trajectory, positions, zone) for zone in layout.zones),
    )
