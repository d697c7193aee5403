"""The rooms file: a TOML table for each room, holding a `RoomProfile`."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sqlmodel import Session

from lectrack.errors import InputError
from lectrack.settings.toml import first_fault, read_toml, suggestion
from lectrack.storage.rooms import RoomProfile, save_room
from lectrack.storage.tables import Room


def read_rooms(path: Path) -> dict[str, RoomProfile]:
    rooms: dict[str, RoomProfile] = {}
    seen = set()
    for key, table in read_toml(path).items():
        name = key.strip()
        if not isinstance(table, dict):
            raise InputError(f'{path}: {key} must stand below a room\'s name, such as ["Hall A"]')
        if not name or not name.isprintable() or name.casefold() in seen:
            raise InputError(f"{path}: the room {key!r} needs a name of its own, on one line")
        seen.add(name.casefold())
        try:
            rooms[name] = _profile(table)
            rooms[name].check_names()
        except InputError as error:
            raise InputError(f"{path}: room {name}: {error}") from None
    return rooms


def import_rooms(session: Session, rooms: dict[str, RoomProfile]) -> None:
    """Save the profiles that have changed in the file. The rest keep what was drawn since."""
    for name, profile in rooms.items():
        room = session.get(Room, name)
        if room is None or room.imported != profile.version:
            save_room(session, name, profile).imported = profile.version


def _profile(table: dict[str, Any]) -> RoomProfile:
    fields = _known_keys(table, list(RoomProfile.model_fields))
    if isinstance(floor := fields.get("floor"), dict):
        fields["floor"] = _known_keys(floor, ["corners", "width", "depth"])
    try:
        return RoomProfile.model_validate(fields)
    except ValidationError as error:
        where, problem = first_fault(error)
        shape = "a polygon is three or more [x, y], in fractions of the frame"
        shape = "ignore is a list of polygons, and " + shape if "ignore" in where else shape
        raise InputError(f"{where}: {problem} ({shape})") from None


def _known_keys(table: dict[str, Any], known: list[str]) -> dict[str, Any]:
    fields = {}
    for key, value in table.items():
        name = key.strip().lower()
        if name in fields:
            raise InputError(f"{name} is set twice")
        if name not in known:
            hint = (
                suggestion(name, known) or f"; use {', '.join(known)}, and quote a name with a dot"
            )
            raise InputError(f"unknown key {key!r}{hint}")
        fields[name] = value
    return fields
