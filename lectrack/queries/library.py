"""The way in to everything that has been processed."""

from contextlib import suppress
from dataclasses import fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError
from sqlmodel import Session, col, func, select

from lectrack.errors import InputError
from lectrack.ingest.edits import edit_details
from lectrack.ingest.files import verify
from lectrack.jobs.scoring import check_truth, remove_truth, rescore
from lectrack.queries.errors import Conflict, NotFound
from lectrack.queries.filter import UNNAMED, Filter
from lectrack.queries.grouping import manifest_columns
from lectrack.queries.lecture import Lecture
from lectrack.queries.rows import RoomRow
from lectrack.queries.selection import Selection
from lectrack.queries.table import Table
from lectrack.settings import Settings, load_settings
from lectrack.settings.toml import first_fault
from lectrack.storage.archive import Archive
from lectrack.storage.errors import FileGone
from lectrack.storage.names import LABELS, Spellings, name_key, names_in_use
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.rooms import RoomProfile, load_room, save_room
from lectrack.storage.setups import setups_of
from lectrack.storage.tables import ManifestCell, Placement, Room, Run, Video, is_listed
from lectrack.storage.text import sort_key

FILTERS = tuple(it.name for it in fields(Filter) if it.name != "cells")
PICTURES_TRIED = 50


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

    def select(self, /, video: str | Path | None = None, **parts: Any) -> Selection:
        """The lectures that pass a `Filter`, given by its parts or by the manifest's columns.

        With no part, that is all of them. A name that is None asks for the lectures without one.
        """
        own = parts.keys() - FILTERS
        manifest = self.manifest_columns() if own else {}
        for name in sorted(own - manifest.keys()):
            known = ", ".join((*FILTERS, *manifest))
            raise InputError(f"there is no filter {name!r:.80}; choose from {known}")
        for name in parts.keys() & {*LABELS, *own}:
            parts[name] = UNNAMED if parts[name] is None else parts[name]
        cells = {manifest[name]: str(parts.pop(name)) for name in own}
        try:
            found = self.lecture(video).video.id if video else None if video is None else ""
            wanted = Filter(video=found, **parts, cells=cells)
        except ValidationError as error:
            raise InputError(": ".join(first_fault(error)).removeprefix("cells.")) from None
        return Selection(self.archive, self._spelled(wanted))

    def names(self, of: str) -> list[str]:
        """The courses, rooms or teachers, or the values of a column of the manifest."""
        with self.archive.catalog.read() as session:
            if of in LABELS:
                return sorted(names_in_use(session, of), key=sort_key)
            return sorted(_values(session, manifest_columns(session).get(of)), key=sort_key)

    def manifest_columns(self) -> dict[str, str]:
        with self.archive.catalog.read() as session:
            return manifest_columns(session)

    def _spelled(self, wanted: Filter) -> Filter:
        """With each name as the catalog spells it."""
        given = tuple(it for it in LABELS if getattr(wanted, it) not in (None, UNNAMED))
        with self.archive.catalog.read() as session:
            spellings = Spellings(session, given)
            cells = {
                name: next(
                    (it for it in _values(session, name) if name_key(it) == name_key(text)), text
                )
                for name, text in wanted.cells.items()
            }
        names: dict[str, Any] = {
            it: spellings.spell(it, getattr(wanted, it)) or getattr(wanted, it) for it in given
        }
        return replace(wanted, **names, cells=cells)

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
        for name in sorted(filter(None, counts.keys() | profiles.keys()), key=sort_key):
            room = RoomProfile.model_validate(profiles.get(name, {}))
            found.append(
                (name, counts.get(name, 0), len(room.zones), bool(room.floor), latest.get(name))
            )
        return Table(RoomRow, found)

    def room(self, name: str) -> RoomProfile:
        with self.archive.catalog.read() as session:
            return load_room(session, name)

    def save_room(
        self, name: str, profile: RoomProfile, setup: str | None = None, was: str | None = None
    ) -> None:
        """Its lectures' figures follow. The stage and ignored areas guide later tracking.

        `setup` is the camera set-up on whose picture it was drawn, if that changes. `was` is the
        `version` of the profile that this one was made from.
        """
        with self.archive.catalog.write() as session:
            if was not in (None, load_room(session, name).version):
                raise Conflict("the room has been changed elsewhere; load it again")
            if setup and setup not in setups_of(session, name):
                raise Conflict("the room has no such camera set-up any more; load it again")
            before = session.get(Room, name)
            save_room(session, name, profile, setup or (before.setup if before else None))

    def setups(self, room: str) -> dict[str, int]:
        """How many lectures each of a room's camera set-ups has. Its drawings are on the first."""
        with self.archive.catalog.read() as session:
            return setups_of(session, room)

    def pictured(
        self, room: str, setup: str | None = None, in_buckets: bool = True
    ) -> Lecture | None:
        """The latest tracked lecture of a set-up whose recording is still there."""
        query = select(Video).join(Run).where(Video.room == room, is_listed())
        if not in_buckets:
            query = query.where(~col(Video.uri).startswith(S3_SCHEME))
        if setup := setup or next(iter(self.setups(room)), None):
            query = query.join(Placement, col(Placement.video_id) == Video.id)
            query = query.where(Placement.setup == setup)
        with self.archive.catalog.read() as session:
            latest = query.order_by(col(Video.recorded_at).desc()).limit(PICTURES_TRIED)
            videos = session.exec(latest).all()
        for video in videos:
            with suppress(FileGone):
                verify(self.archive, video)
                return Lecture(self.archive, video)
        return None

    def describe(self, lecture: Lecture, **details: str | datetime | None) -> None:
        """Set any of a lecture's course, room, teacher and `recorded_at`.

        What is set here holds over its manifest, path and platform, until it is set to None.
        """
        edit_details(self.archive, lecture.video.id, details)

    def add_truth(self, lecture: Lecture, path: Path, name: str | None = None) -> None:
        """Score this run and every later one against a truth file, if it fits the video."""
        check_truth(self.archive, lecture.video.id, path)
        self.archive.save_truth(lecture.video.id, name or path.name, path.read_bytes())
        rescore(self.archive, lecture.video.id)

    def remove_truth(self, lecture: Lecture) -> None:
        if not lecture.video.truth_key:
            raise NotFound(f"{lecture.video.name} was given no truth file")
        remove_truth(self.archive, lecture.video.id)


def _values(session: Session, column: str | None) -> list[str]:
    return list(
        session.exec(select(ManifestCell.value).where(ManifestCell.name == column).distinct())
    )
