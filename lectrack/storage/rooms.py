"""Room profiles: zones, the stage, ignored areas and the floor."""

import hashlib
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, field_validator
from sqlmodel import Session

from lectrack.analytics import Floor, Layout, Zone
from lectrack.errors import InputError
from lectrack.storage.tables import Room

MAX_CORNERS = 200
MAX_ZONES = 100
MAX_ZONE_NAME = 100
"""Characters. It is checked on saving, so that a longer one that is stored still opens."""

Fraction = Annotated[float, Field(ge=0, le=1)]
Outline = Annotated[
    tuple[tuple[Fraction, Fraction], ...], Field(min_length=3, max_length=MAX_CORNERS)
]


class RoomProfile(BaseModel):
    """What is known of a room's picture. Corners are fractions of its width and height."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    stage: Outline | None = None
    ignore: tuple[Outline, ...] = Field(default=(), max_length=MAX_ZONES)
    zones: dict[str, Outline] = Field(default={}, max_length=MAX_ZONES)
    floor: Floor | None = None

    @field_validator("zones")
    @classmethod
    def _named(cls, zones: dict[str, Outline]) -> dict[str, Outline]:
        if not all(name.strip() and name.isprintable() for name in zones):
            raise ValueError("every zone needs a name, on one line")
        return zones

    def check_names(self) -> None:
        for name in self.zones:
            if len(name) > MAX_ZONE_NAME:
                raise InputError(
                    f"the zone {name[:20]!r}… needs a name of {MAX_ZONE_NAME} characters or less"
                )

    @property
    def version(self) -> str:
        """Changes when the profile does."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()

    @property
    def layout(self) -> Layout:
        return Layout(tuple(Zone(*zone) for zone in self.zones.items()), self.floor)


def load_room(session: Session, name: str | None) -> RoomProfile:
    """A room's profile, which is empty if none was saved."""
    room = session.get(Room, name) if name else None
    return RoomProfile.model_validate(room.profile) if room else RoomProfile()


def save_room(session: Session, name: str, profile: RoomProfile, setup: str | None = None) -> Room:
    profile.check_names()
    room = session.get(Room, name) or Room(name=name, profile={}, layout_key="")
    room.profile, room.setup = profile.model_dump(mode="json"), setup
    drawn = profile.model_dump_json(include={"zones", "floor"}) + str(setup)
    blank = not (profile.zones or profile.floor)
    room.layout_key = "" if blank else hashlib.sha256(drawn.encode()).hexdigest()[:16]
    session.add(room)
    return room
