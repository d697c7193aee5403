"""The record of each nightly run, and its summary."""

import logging
from contextlib import suppress

from sqlmodel import col, select

from lectrack.errors import LectrackError
from lectrack.jobs.notification import notify
from lectrack.settings import Settings
from lectrack.storage.archive import Archive
from lectrack.storage.catalog import Catalog
from lectrack.storage.tables import UNFINISHED, Job, JobState, Night, Run, Video

KEPT = 1000
"""A night's record holds this many failures, as many problems, and as many undescribed files."""
TOLD = 50
"""Its summary names this many failures, and as many problems."""

log = logging.getLogger(__name__)


def headline(night: Night) -> str:
    counts = [f"{night.queued} queued", f"{night.done} done", f"{night.failed} failed"]
    if night.unsettled:
        counts.append(f"{night.unsettled} left as still being written (see quiet_seconds)")
    if night.excluded:
        counts.append(f"{night.excluded} excluded or not opted in")
    if night.undescribed:
        counts.append(f"{night.undescribed} not in the manifest or the path pattern")
    return f"Lectures: {night.found} found, {', '.join(counts)}"


def troubles(night: Night) -> list[str]:
    return _shortened(night.problems, TOLD) + _shortened(night.failures, TOLD)


def warnings(night: Night) -> list[str]:
    """What is worth a look, and no failure."""
    return _shortened(night.flagged, TOLD)


def failure_line(video: Video, cause: str | None) -> str:
    """The file with its folder, its course and room, and the cause."""
    file = video.uri or video.name
    about = ", ".join(filter(None, (video.course, video.room)))
    return f"{file}{f' ({about})' if about else ''}: {str(cause).removeprefix(f'{file}: ')}"


def save_night(catalog: Catalog, night: Night) -> None:
    night.problems = _shortened(night.problems, KEPT)
    night.undescribed_files = night.undescribed_files[:KEPT]
    with catalog.write() as session:
        saved = session.merge(night)
        session.flush()
        night.id = saved.id


def load_night(catalog: Catalog, night_id: int | None) -> Night:
    with catalog.read() as session:
        return session.get_one(Night, night_id)


def close_night(archive: Archive, problem: str | None = None) -> Night | None:
    """End the night and tell of its troubles, if the work is done or a `problem` stops it.

    Whichever worker comes first does it, so a night outlives the worker that began it. Earlier
    nights that are still open end with it, and what they have to tell is told with it.
    """
    with archive.catalog.write() as session:
        still_open = select(Night).where(col(Night.finished_at).is_(None)).order_by(col(Night.id))
        nights = session.exec(still_open).all()
        busy = session.exec(select(Job.video_id).where(col(Job.state).in_(UNFINISHED))).first()
        if not nights or ((busy or nights[-1].searching) and not problem):
            return None
        since, now = min(night.started_at for night in nights), archive.catalog.now(session)
        query = select(Video, Job).join(Job).where(col(Job.finished_at) >= since)
        ended = session.exec(query.order_by(col(Job.finished_at))).all()
        failures = [failure_line(v, job.cause) for v, job in ended if job.state == JobState.FAILED]
        problems = [problem, *(line for night in nights for line in night.problems)]
        problems += [
            failure_line(v, j.cause) for v, j in ended if j.state == JobState.DONE and j.cause
        ]
        odd = (
            select(Video, Run.flags)
            .join(Run)
            .where(Run.finished_at >= since, col(Run.flags).is_not(None))
        )
        flagged = [failure_line(video, f"looks {flags}") for video, flags in session.exec(odd)]
        for night in nights:
            night.flagged = _shortened(flagged, KEPT)
            night.finished_at, night.searching = now, False
            night.done, night.failed = len(ended) - len(failures), len(failures)
            night.problems = _shortened(list(dict.fromkeys(filter(None, problems))), KEPT)
            night.failures = _shortened(failures, KEPT)
    log.info("night=%s %s", night.id, headline(night))
    if lines := troubles(night) + warnings(night):
        notify(archive.settings, headline(night), lines)
    return night


def report_stopped(settings: Settings, archive: Archive | None, error: Exception) -> None:
    """Tell of a night that could not go on. It is recorded too, if the catalog answers."""
    with suppress(LectrackError):
        if archive and close_night(archive, str(error)):
            return
    notify(settings, "The nightly run stopped", [str(error)])


def _shortened(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most} more"]
