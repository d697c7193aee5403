"""The record of each nightly run, and its summary."""

from dataclasses import dataclass

from sqlmodel import Session, col, func, select

from lectrack.storage.catalog import Catalog
from lectrack.storage.jobs import UNFINISHED
from lectrack.storage.tables import Job, JobState, Night, Video

LISTED = 50
"""A summary names at most this many failures, and as many problems."""


@dataclass(frozen=True)
class NightSummary:
    night: Night
    failures: tuple[str, ...]
    """A file's name and its cause, for each job that failed."""

    @property
    def troubled(self) -> bool:
        return bool(self.night.failed or self.night.problems)

    @property
    def headline(self) -> str:
        night = self.night
        counts = [f"{night.queued} queued", f"{night.done} done", f"{night.failed} failed"]
        if night.unsettled:
            counts.append(f"{night.unsettled} left as still being written (see quiet_seconds)")
        if night.undescribed:
            counts.append(f"{night.undescribed} not in the manifest or the path pattern")
        return f"Recordings: {night.found} found, {', '.join(counts)}"

    @property
    def troubles(self) -> list[str]:
        return [*self.night.problems, *_shortened(list(self.failures))]


def open_night(catalog: Catalog, night: Night) -> None:
    night.problems = _shortened(night.problems)
    with catalog.write() as session:
        session.add(night)


def close_nights(catalog: Catalog, problem: str | None = None) -> list[NightSummary]:
    """End the open nights, if the queue is empty or a `problem` stops the work.

    Whichever worker comes first does it, so a night outlives the worker that began it.
    """
    with catalog.write() as session:
        busy = session.exec(select(Job.video_id).where(col(Job.state).in_(UNFINISHED))).first()
        if busy and not problem:
            return []
        summaries = []
        still_open = select(Night).where(col(Night.finished_at).is_(None)).order_by(col(Night.id))
        for night in session.exec(still_open).all():
            night.finished_at = catalog.now(session)
            night.problems = [problem, *night.problems] if problem else night.problems
            night.done = len(_ended(session, night, JobState.DONE))
            night.failed = len(_ended(session, night, JobState.FAILED))
            summaries.append(_summary(session, night))
        return summaries


def summary_of(catalog: Catalog, night_id: int | None) -> NightSummary:
    with catalog.read() as session:
        return _summary(session, session.get_one(Night, night_id))


def _shortened(lines: list[str]) -> list[str]:
    return lines[:LISTED] + [f"and {len(lines) - LISTED} more"] * (len(lines) > LISTED)


def _summary(session: Session, night: Night) -> NightSummary:
    failed = _ended(session, night, JobState.FAILED)
    return NightSummary(night, tuple(failure_line(name, cause) for name, cause in failed))


def failure_line(name: str, cause: str | None) -> str:
    """The file's name and the cause, which may name the file already."""
    return str(cause) if name in str(cause) else f"{name}: {cause}"


def _ended(session: Session, night: Night, state: JobState) -> list[tuple[str, str | None]]:
    """The jobs that ended in a night. Where nights overlap, a job counts for the first to close."""
    end = night.finished_at or night.started_at
    earlier = select(func.max(Night.finished_at)).where(col(Night.finished_at) < end)
    start = max(night.started_at, session.exec(earlier).one() or night.started_at)
    ended = select(Video.name, Job.cause).join(Job).where(Job.state == state)
    return list(session.exec(ended.where(col(Job.finished_at).between(start, end))))
