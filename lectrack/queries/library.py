"""The way in to everything that has been processed."""

from contextlib import suppress
from copy import copy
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
from lectrack.queries.access import Right, Viewer
from lectrack.queries.errors import Conflict, Forbidden, NotFound
from lectrack.queries.filter import UNNAMED, Filter
from lectrack.queries.grouping import manifest_columns
from lectrack.queries.lecture import Lecture
from lectrack.queries.pseudonyms import Pseudonyms
from lectrack.queries.rows import RoomRow
from lectrack.queries.selection import Selection
from lectrack.queries.table import Table
from lectrack.settings import Settings, load_settings
from lectrack.settings.toml import first_fault
from lectrack.storage import audit
from lectrack.storage.archive import Archive
from lectrack.storage.consent import Rules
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
    """Opens the catalog and the store that the settings name. Threads may share it.

    Whoever can open those is an administrator. `viewed_by` gives anybody else their part.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self.archive = Archive(settings or load_settings())
        self.viewer = Viewer.administrator(audit.local_user())
        self._scope: tuple[Any, ...] = ()
        self._pseudonyms: Pseudonyms | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.archive.catalog.close()

    def viewed_by(self, viewer: Viewer) -> Library:
        """For one request. To it, a lecture outside the viewer's scope does not exist."""
        view = copy(self)
        with self.archive.catalog.read() as session:
            view.viewer, view._scope = viewer, viewer.scope(session)
        if viewer.role == "researcher":
            view._pseudonyms = Pseudonyms.of_archive(self.archive, ("teacher",))
        return view

    def lecture(self, video: str | Path) -> Lecture:
        """The lecture with this id or, for an administrator, this file name or path."""
        if not self.viewer.may(Right.ADMINISTER):
            return self.by_id(str(video))
        return Lecture(self.archive, self.archive.find(str(video)))

    def by_id(self, video_id: str) -> Lecture:
        with self.archive.catalog.read() as session:
            video = session.exec(select(Video).where(Video.id == video_id, *self._scope)).first()
        if video is None:
            raise NotFound("there is no such video")
        return Lecture(self.archive, self._pseudonyms.video(video) if self._pseudonyms else video)

    def record(
        self, action: audit.Action, what: str | None, subject: Lecture | Selection | None = None
    ) -> None:
        """Note in the audit log what the viewer did."""
        video_id = (
            subject.video.id if isinstance(subject, Lecture) else subject and subject.filter.video
        )
        with self.archive.catalog.read() as session:
            video = session.get(Video, video_id) if video_id else None  # With its real names.
        teachers = subject.teachers() if isinstance(subject, Selection) else ()
        audit.record(self.archive.catalog, self.viewer.name, action, what, video, teachers)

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
        wanted = self._spelled(self._unmasked(wanted))
        return Selection(
            self.archive, wanted, True, self._pseudonyms, self._scope, self.manifest_columns
        )

    def names(self, of: str) -> list[str]:
        """The courses, rooms or teachers, or the values of a column of the manifest."""
        column = None if of in LABELS else self.manifest_columns().get(of)
        with self.archive.catalog.read() as session:
            found = (
                names_in_use(session, of, self._scope)
                if of in LABELS
                else self._values(session, column)
            )
        if self._pseudonyms:
            found = [str(self._pseudonyms.of(of, it)) for it in found]
        return sorted(found, key=sort_key)

    def manifest_columns(self) -> dict[str, str]:
        """A researcher has only those that were granted, since one may name people."""
        with self.archive.catalog.read() as session:
            found = manifest_columns(session, self._scope)
        if self._pseudonyms and self.viewer.grant:
            return {name: it for name, it in found.items() if name in self.viewer.grant.columns}
        return found

    def _values(self, session: Session, column: str | None) -> list[str]:
        values = select(ManifestCell.value).where(ManifestCell.name == column).distinct()
        return list(session.exec(values.join(Video).where(*self._scope) if self._scope else values))

    def _unmasked(self, wanted: Filter) -> Filter:
        """Asking by a real name would show whose a pseudonym is."""
        if self._pseudonyms is None:
            return wanted
        if wanted.search:
            raise Forbidden("a researcher cannot search, as that goes by the real names")
        if wanted.named_teacher is None:
            return wanted
        with self.archive.catalog.read() as session:
            real = names_in_use(session, "teacher", self._scope)
        for name in real:
            if name_key(str(self._pseudonyms.of("teacher", name))) == name_key(
                wanted.named_teacher
            ):
                return replace(wanted, teacher=name)
        raise InputError("teacher: should be one of the pseudonyms that the lists show")

    def _spelled(self, wanted: Filter) -> Filter:
        """With each name as the catalog spells it."""
        given = tuple(it for it in LABELS if getattr(wanted, it) not in (None, UNNAMED))
        with self.archive.catalog.read() as session:
            spellings, cells = Spellings(session, given, self._scope), dict(wanted.cells)
            for name, text in wanted.cells.items():
                same = (it for it in self._values(session, name) if name_key(it) == name_key(text))
                cells[name] = next(same, text)
        names: dict[str, Any] = {
            it: spellings.spell(it, getattr(wanted, it)) or getattr(wanted, it) for it in given
        }
        return replace(wanted, **names, cells=cells)

    def rooms(self) -> Table[RoomRow]:
        """Each room that has a lecture or a profile, with the id of its latest tracked lecture."""
        self.viewer.require(Right.ADMINISTER)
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
        self.viewer.require(Right.ADMINISTER)
        with self.archive.catalog.read() as session:
            return load_room(session, name)

    def save_room(
        self, name: str, profile: RoomProfile, setup: str | None = None, was: str | None = None
    ) -> None:
        """Its lectures' figures follow. The stage and ignored areas guide later tracking.

        `setup` is the camera set-up on whose picture it was drawn, if that changes. `was` is the
        `version` of the profile that this one was made from.
        """
        self.viewer.require(Right.ADMINISTER)
        with self.archive.catalog.write() as session:
            if was not in (None, load_room(session, name).version):
                raise Conflict("the room has been changed elsewhere; load it again")
            if setup and setup not in setups_of(session, name):
                raise Conflict("the room has no such camera set-up any more; load it again")
            before = session.get(Room, name)
            save_room(session, name, profile, setup or (before.setup if before else None))

    def setups(self, room: str) -> dict[str, int]:
        """How many lectures each of a room's camera set-ups has. Its drawings are on the first."""
        self.viewer.require(Right.ADMINISTER)
        with self.archive.catalog.read() as session:
            return setups_of(session, room)

    def pictured(
        self, room: str, setup: str | None = None, in_buckets: bool = True
    ) -> Lecture | None:
        """The latest tracked lecture of a set-up whose recording is still there."""
        self.viewer.require(Right.ADMINISTER)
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
        self.viewer.require(Right.ADMINISTER)
        with self.archive.catalog.read() as session:
            if Rules.load(session).exclusions(details):
                raise Conflict("that name is excluded; delete this lecture, or lift the exclusion")
        edit_details(self.archive, lecture.video.id, details)

    def add_truth(self, lecture: Lecture, path: Path, name: str | None = None) -> None:
        """Score this run and every later one against a truth file, if it fits the video."""
        self.viewer.require(Right.CORRECT)
        check_truth(self.archive, lecture.video.id, path)
        self.archive.save_truth(lecture.video.id, name or path.name, path.read_bytes())
        rescore(self.archive, lecture.video.id)

    def remove_truth(self, lecture: Lecture) -> None:
        self.viewer.require(Right.CORRECT)
        if not lecture.video.truth_key:
            raise NotFound(f"{lecture.video.name} was given no truth file")
        remove_truth(self.archive, lecture.video.id)
