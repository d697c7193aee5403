"""Checking a lecture's track: corrections, confirmations, and the scores that they give."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sqlmodel import Session, col, delete, select

from lectrack.errors import InputError, ModelError
from lectrack.evaluation.reid import Metrics, score
from lectrack.formats.labels import Truth
from lectrack.formats.parquet import DamagedTrack, from_parquet, to_parquet
from lectrack.geometry import Box
from lectrack.jobs import pointing
from lectrack.jobs.queue import JobQueue
from lectrack.queries.checks import Check, checks
from lectrack.queries.errors import Conflict, NotFound
from lectrack.queries.lecture import Lecture
from lectrack.queries.statements import Statements
from lectrack.storage.archive import uncorrected_key
from lectrack.storage.corrections import corrections_of
from lectrack.storage.errors import MissingObject
from lectrack.storage.names import name_key
from lectrack.storage.tables import Confirmation, Correction, CoTeacher, Job, ReviewScore, Run


@dataclass(frozen=True)
class Review:
    lecture: Lecture

    def statements(self) -> Statements:
        video_id, presenter = self.lecture.video.id, self._presenter
        kept = select(Confirmation).where(Confirmation.video_id == video_id)
        kept = kept.where(Confirmation.presenter == presenter, ~col(Confirmation.removed))
        with self.lecture.archive.catalog.read() as session:
            corrections = [
                it for it in corrections_of(session, video_id) if it.presenter == presenter
            ]
            confirmations = list(session.exec(kept.order_by(col(Confirmation.start))))
            job = session.get(Job, video_id)
        return Statements(
            self.lecture.track,
            corrections,
            confirmations,
            job.sighting if job and presenter == 1 else None,
        )

    def corrections(self) -> list[Correction]:
        return sorted(self.statements().corrections, key=lambda it: it.start)

    def confirmations(self) -> list[Confirmation]:
        return self.statements().confirmations

    def truth(self) -> Truth:
        return self.statements().truth()

    def checks(self) -> list[Check]:
        return checks(self.lecture.track, self.truth().labelled)

    def person_at(self, time: float, x: float, y: float) -> Box | None:
        """Who is at this pixel. Nobody is refused. None if this machine has no detector to tell."""
        track = self.lecture.track
        self.lecture.check_time(time)
        if not (0 <= x <= track.width and 0 <= y <= track.height):
            raise InputError(f"{x:g},{y:g} is outside the {track.width}x{track.height} frame")
        time = float(track.time[track.frame_at(time)])
        with suppress(ModelError):
            return pointing.person_at(self.lecture.archive, self.lecture.video.id, time, x, y)
        return None

    def point_out(self, time: float, x: float, y: float, replace: bool = False) -> None:
        """Add the person at this pixel to the track, or `replace` it, and queue the video."""
        track, person = self.lecture.track, self.person_at(time, x, y)
        time = float(track.time[track.frame_at(time)])
        said = Correction(
            kind="sighting", start=time, end=time, x=x, y=y, w=0, h=0, replace=replace
        )
        said.person = person and [round(side, 1) for side in person]
        self._correct(said)

    def mark_absent(self, start: float, end: float) -> None:
        """Say that the teacher is not in view, and queue the video."""
        start, end = self._span(self._checked_frames(start, end))
        self._correct(Correction(kind="absence", start=start, end=end))

    def confirm(self, start: float, end: float, run: str | None = None) -> None:
        """Keep a stretch of the track as truth. `run` is the result that was looked at."""
        frames, said = self._checked_frames(start, end), self.statements()
        if run not in (None, self.lecture.run.id):
            raise Conflict("the video has been tracked again meanwhile; look at the new track")
        if any(it.kind == "sighting" and it.effect is None for it in said.in_force):
            raise Conflict("the teacher was just pointed out; wait for the new track")
        start, end = self._span(frames)
        new = Confirmation(
            video_id=self.lecture.video.id,
            presenter=self._presenter,
            first=frames.start,
            stop=frames.stop,
            start=start,
            end=end,
            boxes=said.track.xywh[frames].astype("<f4").tobytes(),
            choice=said.choice,
        )
        if gone := said.marked_absent(new):
            raise Conflict(
                f"the teacher was marked absent at {gone.start:.1f} s; remove that first"
            )
        if reason := said.contradiction(new):
            raise Conflict(f"{reason}; remove that first")
        if not any(_same(new, old) for old in said.confirmations):
            with self.lecture.archive.catalog.write() as session:
                session.add(new)
                self._clear_scores(session)

    def remove_correction(self, number: int, *, undo: bool = False) -> None:
        """Take a correction back, or `undo` that, and queue the video."""
        self._remove(Correction, number, undo)

    def remove_confirmation(self, number: int, *, undo: bool = False) -> None:
        self._remove(Confirmation, number, undo)

    def co_teachers(self) -> list[CoTeacher]:
        """None, unless the lecture has several teachers."""
        query = select(CoTeacher).where(CoTeacher.video_id == self.lecture.video.id)
        with self.lecture.archive.catalog.read() as session:
            return list(session.exec(query.order_by(CoTeacher.name)))

    def assign(self, teacher: str | None) -> None:
        """Say which of the lecture's teachers this track is of, or that it is not known."""
        with self.lecture.archive.catalog.write() as session:
            query = select(CoTeacher).where(CoTeacher.video_id == self.lecture.video.id)
            rows = {name_key(row.name): row for row in session.exec(query)}
            if teacher and name_key(teacher) not in rows:
                raise InputError(f"{teacher!r} is not one of this lecture's several teachers")
            for key, row in rows.items():
                if teacher and key == name_key(teacher):
                    row.presenter = self._presenter
                elif row.presenter == self._presenter:
                    row.presenter = None

    def scores(self) -> dict[str, Metrics]:
        """Against `truth`, if there is any: the "current" track's, and the "uncorrected" one's.

        A track agrees with what was confirmed of it, so the second is what judges the tracker.
        """
        said = self.statements()
        truth, tracks = said.truth(), {"current": said.track}
        with suppress(MissingObject, DamagedTrack):
            if said.corrections:
                stored = self.lecture.archive.store.get(uncorrected_key(self.lecture.video.id))
                before = from_parquet(stored).presenters[self._presenter - 1 :]
                tracks.update(zip(["uncorrected"], before, strict=False))
        returns = [visit.first for visit in said.track.tracklets()[1:]]
        return {
            name: score(track, truth, returns)
            for name, track in tracks.items()
            if len(track) == len(truth) and truth.labelled.any()
        }

    def store_scores(self) -> None:
        """Keep `scores` for lists of accuracy, unless something is said or tracked meanwhile."""
        catalog, run_id = self.lecture.archive.catalog, self.lecture.run.id
        with catalog.read() as session:
            said = self._standing(session)
        scores = self.scores()
        with catalog.write() as session:
            if session.get(Run, run_id) and said == self._standing(session):
                for track, it in scores.items():
                    row = {"run_id": run_id, "track": track, **vars(it)}
                    session.merge(ReviewScore.model_validate(row))

    def _standing(self, session: Session) -> list[set[int | None]]:
        own = (
            select(it.id).where(it.video_id == self.lecture.video.id, ~col(it.removed))
            for it in (Correction, Confirmation)
        )
        return [set(session.exec(query)) for query in own]

    def _clear_scores(self, session: Session) -> None:
        runs = select(Run.id).where(Run.video_id == self.lecture.video.id)
        session.exec(delete(ReviewScore).where(col(ReviewScore.run_id).in_(runs)))

    @property
    def _presenter(self) -> int:
        return self.lecture.only or 1

    def _correct(self, new: Correction) -> None:
        archive, new.video_id = self.lecture.archive, self.lecture.video.id
        new.presenter, earlier = self._presenter, self.statements()
        _check_against(new, earlier.in_force)
        # The track on show may still follow a correction that has since been removed.
        if not earlier.corrections and self._follows_no_correction(earlier):
            whole = self.lecture.presenter(None).track
            archive.store.put(uncorrected_key(new.video_id), to_parquet(whole))
        with archive.catalog.write() as session:
            session.add(new)
            self._clear_scores(session)
            job = JobQueue(archive).enqueue(session, new.video_id)
            if new.replace and new.presenter == 1:
                job.sighting = None

    def _follows_no_correction(self, said: Statements) -> bool:
        used = self.lecture.run.settings.get("guidance", {})
        clicks = [it for it in used.get("sightings", ()) if not (said.box and it["box"][2])]
        return not used.get("absences") and not clicks

    def _remove(self, table: type[Correction | Confirmation], number: int, undo: bool) -> None:
        archive, video_id = self.lecture.archive, self.lecture.video.id
        with archive.catalog.write() as session:
            row = session.get(table, number)
            if not isinstance(row, table) or (row.video_id, row.removed) != (video_id, undo):
                raise NotFound(f"{self.lecture.video.name} has no such {table.__name__.lower()}")
            if isinstance(row, Correction) and not row.fault:
                others = corrections_of(session, video_id) if undo else ()
                _check_against(row, [it for it in others if it.presenter == row.presenter])
                JobQueue(archive).enqueue(session, video_id)
                row.effect = None
            row.removed = not undo
            self._clear_scores(session)

    def _checked_frames(self, start: float, end: float) -> slice:
        self.lecture.check_time(start)
        if not end > start:
            raise InputError("the stretch must end after it starts")
        return self.lecture.track.frames_between(start, end)

    def _span(self, frames: slice) -> tuple[float, float]:
        edges = np.append(self.lecture.track.time, self.lecture.track.duration)
        return float(edges[frames.start]), float(edges[frames.stop])


def _same(new: Confirmation, old: Confirmation) -> bool:
    return (new.first, new.boxes, new.choice) == (old.first, old.boxes, old.choice)


def _check_against(new: Correction, earlier: list[Correction]) -> None:
    for old in earlier:
        seen, gone = (new, old) if new.kind == "sighting" else (old, new)
        if new.kind != old.kind and gone.start <= seen.start < gone.end:
            said = "marked absent" if old is gone else "pointed out"
            raise Conflict(f"the teacher was {said} at {seen.start:.1f} s; remove that first")
