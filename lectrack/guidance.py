"""What a user knows about a video and tells the tracker."""

from dataclasses import dataclass

from lectrack.geometry import Box, Polygon


@dataclass(frozen=True)
class Sighting:
    """At `time` seconds the teacher is in `box`, in the pixels that a player shows.

    A box with no area is a click: the teacher is the person found at that point.
    """

    time: float
    box: Box


@dataclass(frozen=True)
class Absence:
    """The teacher is not in view from `start` to `end` seconds."""

    start: float
    end: float


@dataclass(frozen=True)
class Guidance:
    sightings: tuple[Sighting, ...] = ()
    absences: tuple[Absence, ...] = ()
    stage: Polygon | None = None
    """Where the teacher usually stands: the bottom centre of their box falls in it."""
    ignore: tuple[Polygon, ...] = ()
    """Seats, doors and screens: a person whose box is centred there is passed over."""
