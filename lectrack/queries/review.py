"""Checking a lecture's track: what is worth a look, corrections, and confirmed truth."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from sqlmodel import Session, col, delete, select

from lectrack.errors import InputError
from lectrack.evaluation.reid import Metrics, score
from lectrack.formats.labels import Truth
from lectrack.formats.parquet import DamagedTrack, from_parquet, to_parquet
from lectrack.jobs.queue import JobQueue
from lectrack.queries.errors import Conflict, NotFound
from lectrack.queries.lecture import Lecture
from lectrack.storage.errors import MissingObject
from lectrack.storage.names import name_key
from lectrack.storage.tables import Confirmation, Correction, CoTeacher, Job, ReviewScore, Run
from lectrack.trajectory import State, Stretch

DOUBTS = 10
"""How many of the least certain stretches are offered."""
LONGEST_ABSENCES = 3
"""How many absences are offered, in case the teacher was there after all."""
LEAD_IN_SECONDS = 2.0
"""Shown before an appearance, so that a late one is noticed."""
CLIP_SECONDS = 8.0

Kind = Literal["doubt", "miss", "arrival", "return", "absence"]


@dataclass(frozen=True)
class Check:
    """A stretch worth a look, and the clip of it to watch, from `start` to `end`."""

    kind: Kind
    start: float
    end: float
    stretch: Stretch
    done: bool
    """All of the clip has been confirmed, or marked absent."""


@dataclass(frozen=True)
class Review:
    lecture: Lecture

    def checks(self) -> list[Check]:
        """The least certain stretches, possible misses, each appearance, the longest absences."""
        track, labelled = self.lecture.track, self.truth().labelled
        unexplained = [s for s in track.absences() if s.state is not State.CUT]
        longest = sorted(unexplained, key=lambda s: -s.seconds)[:LONGEST_ABSENCES]

        def check(kind: Kind, stretch: Stretch, lead_in: float = 0) -> Check:
            start = max(stretch.start - lead_in, 0)
            end = min(stretch.end, stretch.start + CLIP_SECONDS)
            return Check(kind, start, end, stretch, bool(labelled[self._frames(start, end)].all()))

        return [
            *(check("doubt", stretch) for stretch in track.least_certain(DOUBTS)),
            *(check("miss", stretch) for stretch in track.missed()),
            *(
                check("return" if number else "arrival", stretch, LEAD_IN_SECONDS)
                for number, stretch in enumerate(track.tracklets())
            ),
            *(check("absence", stretch) for stretch in longest),
        ]

    def corrections(self) -> list[Correction]:
        query = select(Correction).where(Correction.video_id == self.lecture.video.id)
        query = query.where(Correction.presenter == self._presenter)
        with self.lecture.archive.catalog.read() as session:
            return list(session.exec(query.order_by(col(Correction.start))))

    def confirmations(self) -> list[Confirmation]:
        query = select(Confirmation).where(Confirmation.video_id == self.lecture.video.id)
        query = query.where(Confirmation.presenter == self._presenter)
        with self.lecture.archive.catalog.read() as session:
            return list(session.exec(query.order_by(col(Confirmation.start))))

    def point_out(self, time: float, x: float, y: float, replace: bool = False) -> None:
        """Add the person at this pixel to the track, or `replace` it, and queue the video."""
        track = self.lecture.track
        self.lecture.check_time(time)
        if not (0 <= x <= track.width and 0 <= y <= track.height):
            raise InputError(f"{x:g},{y:g} is outside the {track.width}x{track.height} frame")
        time = float(track.time[track.frame_at(time)])
        self._correct(
            Correction(kind="sighting", start=time, end=time, x=x, y=y, w=0, h=0, replace=replace)
        )

    def mark_absent(self, start: float, end: float) -> None:
        """Say that the teacher is not in view, and queue the video."""
        start, end = self._span(self._checked_frames(start, end))
        self._correct(Correction(kind="absence", start=start, end=end))

    def confirm(self, start: float, end: float, run: str | None = None) -> None:
        """Keep a stretch of the track as truth. `run` is the result that was looked at."""
        track, frames = self.lecture.track, self._checked_frames(start, end)
        if run not in (None, self.lecture.run.id):
            raise Conflict("the video has been tracked again meanwhile; look at the new track")
        start, end = self._span(frames)
        confirmation = Confirmation(
            video_id=self.lecture.video.id,
            presenter=self._presenter,
            first=frames.start,
            stop=frames.stop,
            start=start,
            end=end,
            boxes=track.xywh[frames].astype("<f4").tobytes(),
        )
        with self.lecture.archive.catalog.write() as session:
            session.add(confirmation)
            self._clear_scores(session)

    def remove_correction(self, number: int) -> None:
        """Take a correction back, and queue the video."""
        self._remove(Correction, number)

    def remove_confirmation(self, number: int) -> None:
        self._remove(Confirmation, number)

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

    def truth(self) -> Truth:
        """What was confirmed or marked absent. Where two statements overlap, the later holds."""
        track = self.lecture.track
        xywh, labelled = np.full((len(track), 4), np.nan), np.zeros(len(track), bool)
        statements: list[Confirmation | Correction] = [*self.confirmations(), *self.corrections()]
        for said in sorted(statements, key=lambda said: said.created_at):
            if isinstance(said, Confirmation):
                frames = slice(said.first, said.stop)
                boxes = np.frombuffer(said.boxes, "<f4").reshape(-1, 4)
                xywh[frames], labelled[frames] = boxes[: len(xywh[frames])], True
            elif said.kind == "absence":
                frames = self._frames(said.start, said.end)
                xywh[frames], labelled[frames] = np.nan, True
        return Truth(xywh, labelled & (track.state != State.DAMAGED), track.time)

    def scores(self) -> dict[str, Metrics]:
        """Against `truth`, if there is any: the "current" track's, and the "uncorrected" one's.

        A track agrees with what was confirmed of it, so the second is what judges the tracker.
        """
        truth, tracks = self.truth(), {"current": self.lecture.track}
        with suppress(MissingObject, DamagedTrack):
            if self.corrections():
                stored = self.lecture.archive.store.get(self._uncorrected_key)
                before = from_parquet(stored).presenters[self._presenter - 1 :]
                tracks.update(zip(["uncorrected"], before, strict=False))
        fitting = {name: track for name, track in tracks.items() if len(track) == len(truth)}
        return {
            name: score(track, truth) for name, track in fitting.items() if truth.labelled.any()
        }

    def store_scores(self) -> None:
        """Keep `scores` for lists of accuracy, unless something is said or tracked meanwhile."""
        catalog, run_id = self.lecture.archive.catalog, self.lecture.run.id
        with catalog.read() as session:
            said = self._statement_times(session)
        scores = self.scores()
        with catalog.write() as session:
            if session.get(Run, run_id) and said == self._statement_times(session):
                for track, it in scores.items():
                    row = {"run_id": run_id, "track": track, **vars(it)}
                    session.merge(ReviewScore.model_validate(row))

    def _statement_times(self, session: Session) -> list[datetime]:
        own = (
            select(table.created_at).where(table.video_id == self.lecture.video.id)
            for table in (Correction, Confirmation)
        )
        return sorted(time for query in own for time in session.exec(query))

    def _clear_scores(self, session: Session) -> None:
        runs = select(Run.id).where(Run.video_id == self.lecture.video.id)
        session.exec(delete(ReviewScore).where(col(ReviewScore.run_id).in_(runs)))

    @property
    def _presenter(self) -> int:
        return self.lecture.only or 1

    @property
    def _uncorrected_key(self) -> str:
        return f"videos/{self.lecture.video.id}/review/uncorrected.parquet"

    def _correct(self, new: Correction) -> None:
        archive, new.video_id = self.lecture.archive, self.lecture.video.id
        new.presenter, earlier = self._presenter, self.corrections()
        for old in earlier:
            seen, gone = (new, old) if new.kind == "sighting" else (old, new)
            if new.kind != old.kind and gone.start <= seen.start < gone.end:
                said = "marked absent" if old is gone else "pointed out"
                raise Conflict(f"the teacher was {said} at {seen.start:.1f} s; remove that first")
        # The track on show may still follow a correction that has since been removed.
        if not earlier and self._follows_no_correction():
            archive.store.put(self._uncorrected_key, to_parquet(self.lecture.presenter(None).track))
        with archive.catalog.write() as session:
            session.add(new)
            self._clear_scores(session)
            JobQueue(archive).enqueue(session, new.video_id)

    def _follows_no_correction(self) -> bool:
        with self.lecture.archive.catalog.read() as session:
            job = session.get(Job, self.lecture.video.id)
        used = self.lecture.run.settings.get("guidance", {})
        from_the_command_line = 1 if job and job.sighting else 0
        return not used.get("absences") and len(used.get("sightings", ())) <= from_the_command_line

    def _remove(self, table: type[Correction | Confirmation], number: int) -> None:
        archive, video_id = self.lecture.archive, self.lecture.video.id
        with archive.catalog.write() as session:
            row = session.get(table, number)
            if not isinstance(row, table) or row.video_id != video_id:
                raise NotFound(f"{self.lecture.video.name} has no such {table.__name__.lower()}")
            session.delete(row)
            self._clear_scores(session)
            if table is Correction:
                JobQueue(archive).enqueue(session, video_id)

    def _frames(self, start: float, end: float) -> slice:
        return self.lecture.track.frames_between(start, end)

    def _checked_frames(self, start: float, end: float) -> slice:
        self.lecture.check_time(start)
        if not end > start:
            raise InputError("the stretch must end after it starts")
        return self._frames(start, end)

    def _span(self, frames: slice) -> tuple[float, float]:
        edges = np.append(self.lecture.track.time, self.lecture.track.duration)
        return float(edges[frames.start]), float(edges[frames.stop])
