"""The way in to everything that has been processed."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError
from sqlmodel import col, func, select

from lectrack.errors import InputError
from lectrack.formats.truth import read_truth
from lectrack.jobs.scoring import rescore
from lectrack.queries.errors import NotFound
from lectrack.queries.filter import Filter
from lectrack.queries.lecture import Lecture
from lectrack.queries.rows import RoomRow
from lectrack.queries.selection import Selection
from lectrack.queries.table import Table
from lectrack.settings import Settings, load_settings
from lectrack.settings.toml import first_fault
from lectrack.storage.archive import Archive
from lectrack.storage.names import LABELS, Spellings, names_in_use, update_video
from lectrack.storage.rooms import RoomProfile, load_room, save_room
from lectrack.storage.tables import Room, Run, Video, is_listed


class Library:
    """Opens the catalog and the store that the settings name. Threads may share it."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.archive = Archive(settings or load_settings())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.archive.catalog.close()

    def lecture(self, video: str | Path) -> Lecture:
        """The lecture with this id, file name or path."""
        return Lecture(self.archive, self.archive.find(str(video)))

    def by_id(self, video_id: str) -> Lecture:
        with self.archive.catalog.read() as session:
            if video := session.get(Video, video_id):
                return Lecture(self.archive, video)
        raise NotFound("there is no such video")

    def select(self, video: str | Path | None = None, **parts: Any) -> Selection:
        """The lectures that pass a `Filter`, given by its parts; all of them if none is given."""
        try:
            wanted = Filter(self.lecture(video).video.id if video else None, **parts)
        except ValidationError as error:
            raise InputError(": ".join(first_fault(error))) from None
        if given := tuple(label for label in LABELS if getattr(wanted, label)):
            with self.archive.catalog.read() as session:
                spellings = Spellings(session, given)
            names: dict[str, Any] = {
                it: spellings.spell(it, getattr(wanted, it)) or getattr(wanted, it) for it in given
            }
            wanted = Filter(**vars(wanted) | names)
        return Selection(self.archive, wanted)

    def names(self, of: Literal["course", "room", "teacher"]) -> list[str]:
        with self.archive.catalog.read() as session:
            return names_in_use(session, of)

    def rooms(self) -> Table[RoomRow]:
        """Each room that has a lecture or a profile, with the id of its latest tracked lecture."""
        lectures = select(Video.room, func.count()).where(is_listed())
        with self.archive.catalog.read() as session:
            counts = dict(session.exec(lectures.group_by(Video.room)).all())
            profiles = {room.name: room.profile for room in session.exec(select(Room))}
            newest = col(Video.recorded_at).desc()
            last = func.row_number().over(partition_by=Video.room, order_by=newest)
            ranked = select(Video.room, Video.id, last.label("place")).join(Run)
            tracked = ranked.where(is_listed()).subquery()
            query = select(tracked.c.room, tracked.c.id).where(tracked.c.place == 1)
            latest = dict(session.exec(query).all())
        found = []
        for name in sorted(filter(None, counts.keys() | profiles.keys())):
            room = RoomProfile.model_validate(profiles.get(name, {}))
            found.append(
                (name, counts.get(name, 0), len(room.zones), bool(room.floor), latest.get(name))
            )
        return Table(RoomRow, found)

    def room(self, name: str) -> RoomProfile:
        with self.archive.catalog.read() as session:
            return load_room(session, name)

    def save_room(self, name: str, profile: RoomProfile) -> None:
        """Its lectures' figures follow. The stage and ignored areas guide later tracking."""
        with self.archive.catalog.write() as session:
            save_room(session, name, profile)

    def describe(self, lecture: Lecture, **details: str | None) -> None:
        """Set any of a lecture's course, room and teacher. Several teachers are joined by ";"."""
        if unknown := details.keys() - set(LABELS):
            raise InputError(f"{min(unknown)} is not one of course, room and teacher")
        given = tuple(label for label in LABELS if label in details)
        with self.archive.catalog.write() as session:
            video = session.get_one(Video, lecture.video.id)
            video.sqlmodel_update(
                dict.fromkeys(given)
            )  # So that a name only it has can be respelled.
            spellings = Spellings(session, given)
            update_video(
                session, video, {it: spellings.spell(it, details[it] or "") or None for it in given}
            )

    def add_truth(self, lecture: Lecture, path: Path) -> None:
        """Score this run and every later one against a truth file, if it fits the video."""
        read_truth(path, lecture.track)
        self.archive.save_truth(lecture.video.id, path.name, path.read_bytes())
        rescore(self.archive, lecture.video.id)
