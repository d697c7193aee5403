"""How the archive's processing is going: the last night, the queue and the throughput."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from sqlmodel import Session, col, func, select

from lectrack.storage.archive import Archive
from lectrack.storage.tables import Job, JobState, Night, Run, Video, is_listed, utc_now

THROUGHPUT_DAYS = 14
OVERDUE = timedelta(hours=36)
"""A night that began longer ago than this should have had another after it."""


@dataclass(frozen=True)
class Throughput:
    """The results that were finished on one day, and that no later run has replaced."""

    day: date
    lectures: int
    video_seconds: float
    wall_seconds: float


@dataclass(frozen=True)
class Overview:
    jobs: dict[JobState, int]
    night: Night | None
    """The latest nightly run."""
    overdue: bool
    """No night has begun for a day and a half."""
    days: list[Throughput]


def overview(archive: Archive) -> Overview:
    today = datetime.now(archive.settings.timezone).date()
    days = [today - timedelta(days=ago) for ago in reversed(range(THROUGHPUT_DAYS))]
    counts = select(Job.state, func.count()).join(Video).where(is_listed())
    with archive.catalog.read() as session:
        jobs = dict(session.exec(counts.group_by(Job.state)).all())
        night = session.exec(select(Night).order_by(col(Night.id).desc()).limit(1)).first()
        return Overview(
            {state: jobs.get(state, 0) for state in JobState},
            night,
            night is not None and utc_now() - night.started_at > OVERDUE,
            [_throughput(archive, session, day) for day in days],
        )


def _throughput(archive: Archive, session: Session, day: date) -> Throughput:
    start, end = (
        datetime.combine(day, moment, archive.settings.timezone).astimezone()
        for moment in (time.min, time.max)
    )
    totals = select(func.count(), func.sum(Run.duration), func.sum(Run.wall_seconds))
    count, video, wall = session.exec(
        totals.select_from(Run)
        .join(Video)
        .where(col(Video.superseded_by).is_(None), col(Run.finished_at).between(start, end))
    ).one()
    return Throughput(day, count, video or 0.0, wall or 0.0)
