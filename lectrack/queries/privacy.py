"""Opting out and in, the audit log, and all that is held about a teacher."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic_core import to_json
from sqlmodel import col, func, select

from lectrack.errors import InputError
from lectrack.jobs.deleting import erase_excluded, excluded_lectures
from lectrack.jobs.queue import among
from lectrack.queries.access import Right, spelled
from lectrack.queries.errors import Forbidden, NotFound
from lectrack.queries.filter import UNNAMED, taught_by
from lectrack.queries.library import Library
from lectrack.queries.rows import AuditRow, ConsentRow
from lectrack.queries.statements import boxes_of
from lectrack.queries.table import Table
from lectrack.storage import audit
from lectrack.storage.consent import Rules
from lectrack.storage.errors import MissingObject
from lectrack.storage.names import Label, name_key
from lectrack.storage.tables import (
    AuditEntry,
    Confirmation,
    Consent,
    Correction,
    CoTeacher,
    Job,
    ManifestCell,
    Run,
    Video,
)
from lectrack.storage.text import sort_key

MAX_NAME = 200


@dataclass(frozen=True)
class Loss:
    """What an exclusion would delete."""

    lectures: int
    co_taught: int
    corrections: int
    """Confirmations included."""
    names: list[str]
    """Of the lectures."""


@dataclass(frozen=True)
class Privacy:
    """An administrator acts for anybody, and a teacher for themselves."""

    library: Library

    def __post_init__(self) -> None:
        self.library.viewer.require(Right.PRIVACY)

    def listed(self, tracked: bool = False) -> Table[ConsentRow]:
        """The exclusions, or with `tracked` the list of the opt-in mode."""
        query = select(Consent).where(Consent.tracked == tracked)
        if own := self.library.viewer.teacher:
            query = query.where(Consent.label == "teacher", Consent.key == name_key(own))
        with self.library.archive.catalog.read() as session:
            rows = [(it.label, it.name, self._local(it.created_at)) for it in session.exec(query)]
        return Table(ConsentRow, sorted(rows, key=lambda row: (row[0], sort_key(row[1]))))

    def loss(self, label: Label, name: str) -> Loss:
        archive, rules = self.library.archive, Rules({(label, self._key(label, name)): 0}, None)
        video_ids = excluded_lectures(archive, rules)
        lectures = select(Video).where(
            among(Video.id, video_ids), col(Video.superseded_by).is_(None)
        )
        said: tuple[Any, ...] = (Correction, Confirmation)
        with archive.catalog.read() as session:
            videos = session.exec(lectures.order_by(col(Video.recorded_at))).all()
            counts = (
                select(func.count()).where(among(it.video_id, video_ids), ~it.removed)
                for it in said
            )
            corrections = sum(session.exec(count).one() for count in counts)
        shared = sum(";" in (it.teacher or "") for it in videos)
        return Loss(len(videos), shared, corrections, [it.name for it in videos])

    def exclude(self, label: Label, name: str) -> None:
        """Delete all that was derived from these lectures, and track none from now on."""
        self._list(label, name, tracked=False)
        erase_excluded(self.library.archive)

    def opt_in(self, label: Label, name: str) -> None:
        self._list(label, name, tracked=True)

    def lift(self, label: Label, name: str, tracked: bool = False) -> None:
        """Take a name off the exclusions, or with `tracked` off the opt-in list."""
        which = {"label": label, "key": self._key(label, name), "tracked": tracked}
        with self.library.archive.catalog.write() as session:
            if (row := session.exec(select(Consent).filter_by(**which)).first()) is None:
                raise NotFound(f"the {label} {name} is not {'opted in' if tracked else 'excluded'}")
            session.delete(row)
        self._record("lifted", label, name, "the opt-in of " if tracked else "the exclusion of ")

    def log(
        self, teacher: str | None = None, limit: int | None = None, offset: int = 0
    ) -> Table[AuditRow]:
        """The newest entries first: all, or those that concern one teacher."""
        query = select(AuditEntry).order_by(col(AuditEntry.id).desc())
        with self.library.archive.catalog.read() as session:
            if (teacher := self.library.viewer.teacher if teacher is None else teacher) is not None:
                self._key("teacher", teacher)
                own = select(Video.id).where(taught_by(*spelled(session, "teacher", teacher)))
                query = query.where(audit.concerns(teacher) | col(AuditEntry.video_id).in_(own))
            entries = session.exec(query.limit(limit and limit + 1).offset(offset)).all()
        rows = [
            (self._local(it.at), it.who, it.action, it.what, it.lecture, it.video_id)
            for it in entries
        ]
        return Table.page(AuditRow, rows, limit)

    def write_teacher_data(self, teacher: str, path: Path) -> None:
        """A ZIP of every row and object, but for the previews, which are copies of recordings."""
        self._key("teacher", teacher)
        archive, chosen = self.library.archive, self.library.select(teacher=teacher)
        self._record("exported", "teacher", teacher, "all that is held about ")
        with archive.catalog.read() as session:
            own = select(Video.id).where(taught_by(*spelled(session, "teacher", teacher)))
            videos = session.exec(
                select(Video).where(col(Video.id).in_(own) | col(Video.superseded_by).in_(own))
            ).all()
            listed = session.exec(
                select(Consent).filter_by(label="teacher", key=name_key(teacher))
            ).all()
        tables: dict[str, Table[Any]] = {
            "lectures": chosen.videos(),
            "summaries": chosen.summaries(),
            "absences": chosen.absences(),
            "zones": chosen.zones(),
            "accuracy": chosen.accuracy(),
            "audit": self.log(teacher),
        }
        with ZipFile(path, "w", ZIP_DEFLATED) as files:
            for name, table in tables.items():
                table.write(stream := io.BytesIO(), "csv")
                files.writestr(f"{name}.csv", stream.getvalue())
            files.writestr("consent.json", to_json(listed, indent=1))
            for video in videos:
                files.writestr(f"videos/{video.id}/catalog.json", self._rows_of(video))
                for key in archive.store.keys(f"videos/{video.id}"):
                    with suppress(MissingObject):
                        if not key.endswith("/checkpoint"):  # It describes other people.
                            files.writestr(key, archive.store.get(key))

    def _rows_of(self, video: Video) -> bytes:
        found: dict[str, Any] = {"video": video}
        tables: tuple[Any, ...] = (ManifestCell, CoTeacher, Job, Run, Correction, Confirmation)
        with self.library.archive.catalog.read() as session:
            for table in tables:
                rows = session.exec(select(table).where(table.video_id == video.id))
                found[table.__tablename__] = [
                    it.model_dump()
                    | ({"boxes": boxes_of(it).tolist()} if table is Confirmation else {})
                    for it in rows
                ]
        return to_json(found, indent=1, inf_nan_mode="null")

    def _list(self, label: Label, name: str, tracked: bool) -> None:
        which = {"label": label, "key": self._key(label, name), "tracked": tracked}
        with self.library.archive.catalog.write() as session:
            if not session.exec(select(Consent).filter_by(**which)).first():
                session.add(Consent.model_validate(which | {"name": " ".join(name.split())}))
        self._record("opted in" if tracked else "excluded", label, name)

    def _record(self, action: audit.Action, label: Label, name: str, prefix: str = "") -> None:
        """The teachers of an excluded course or room are told too. A co-teacher is not told who."""
        catalog, teachers = self.library.archive.catalog, [name]
        if label != "teacher":
            with catalog.read() as session:
                named = getattr(Video, label).in_(spelled(session, label, name))
                teachers = list(
                    filter(None, session.exec(select(Video.teacher).where(named).distinct()))
                )
        audit.record(
            catalog, self.library.viewer.name, action, f"{prefix}the {label} {name}", None, teachers
        )

    def _key(self, label: Label, name: str) -> str:
        own = self.library.viewer.teacher
        if own and (label, name_key(name)) != ("teacher", name_key(own)):
            raise Forbidden("a teacher can do this only for themselves")
        if (
            name.strip() in ("", UNNAMED)
            or len(name) > MAX_NAME
            or (label == "teacher" and ";" in name)
        ):
            raise InputError(f"give one {label}'s name, of up to {MAX_NAME} characters")
        return name_key(name)

    def _local(self, time: Any) -> Any:
        return time.astimezone(self.library.archive.settings.timezone).replace(
            tzinfo=None, microsecond=0
        )
