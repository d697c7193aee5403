"""What a user knows about a video and tells the tracker."""

from dataclasses import dataclass

from lectrack.errors import InputError
from lectrack.geometry import Box, Polygon


@dataclass(frozen=True)
class Sighting:
    """At `time` seconds the teacher is in `box`, in the pixels that a player shows.

    A box with no area is a click: the teacher is the person found at that point. A click
    adds that person to the track, unless it is to `replace` lectrack's own choice, as a box does.
    """

    time: float
    box: Box
    replace: bool = False
    presenter: int = 1

    @property
    def replaces(self) -> bool:
        return self.replace or self.box.area > 0


@dataclass(frozen=True)
class Absence:
    """The teacher is not in view from `start` to `end` seconds."""

    start: float
    end: float
    presenter: int = 1


@dataclass(frozen=True)
class Guidance:
    sightings: tuple[Sighting, ...] = ()
    absences: tuple[Absence, ...] = ()
    stage: Polygon | None = None
    """Where the teacher usually stands: the bottom centre of their box falls in it."""
    ignore: tuple[Polygon, ...] = ()
    """Seats, doors and screens: a person whose box is centred there is passed over."""


class BadSighting(InputError):
    """It points at nobody, or at no frame."""

    def __init__(self, message: str, sighting: Sighting) -> None:
        super().__init__(message, sighting)
        self.sighting = sighting

    def __str__(self) -> str:
        return str(self.args[0])
