"""What has been kept for as long as the settings allow, and its removal."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlmodel import col, delete, func, select, update

from lectrack.ingest import recordings
from lectrack.jobs.deleting import delete_lectures
from lectrack.jobs.queue import among
from lectrack.storage import audit
from lectrack.storage.archive import Archive, uncorrected_key
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.tables import (
    AuditEntry,
    Confirmation,
    Correction,
    ReviewScore,
    Run,
    Source,
    Video,
    utc_now,
)

WHO = "retention"
_STATEMENTS: tuple[Any, ...] = (Correction, Confirmation)


@dataclass(frozen=True)
class Expiry:
    old: Sequence[Video]
    without_recording: Sequence[Video]
    reviewed: Sequence[Video]
    """The lectures that have corrections or confirmations which are too old."""
    previews: list[Path]
    audit_entries: int


def expiring(archive: Archive) -> Expiry:
    settings = archive.settings
    old = _older(Video.added_at, settings.keep_results_days) & col(Video.superseded_by).is_(None)
    gone = _older(Video.missing_since, settings.keep_without_recording_days) & ~old
    said = sa.union(
        *(
            select(it.video_id).where(_older(it.created_at, settings.keep_corrections_days))
            for it in _STATEMENTS
        )
    )
    entries = (
        select(func.count())
        .select_from(AuditEntry)
        .where(_older(AuditEntry.at, settings.keep_audit_days))
    )
    with archive.catalog.read() as session:
        aged, missing, reviewed = (
            session.exec(select(Video).where(it)).all()
            for it in (old, gone, col(Video.id).in_(said) & ~old)
        )
        count = session.exec(entries).one()
    missing = [it for it in missing if not _is_there(archive, it)]
    return Expiry(aged, missing, reviewed, archive.old_previews(), count)


def expire(archive: Archive, due: Expiry) -> None:
    settings = archive.settings
    for video in due.reviewed:
        _expire_review(archive, video)
    delete_lectures(archive, due.old, WHO, "expired", "kept for keep_results_days")
    if gone := [it.id for it in due.without_recording]:
        with archive.catalog.write() as session:  # If it does come back, it is tracked again.
            session.exec(delete(Source).where(among(Source.video_id, gone)))
    delete_lectures(archive, due.without_recording, WHO, "expired", "its recording is gone")
    for path in due.previews:
        path.unlink(missing_ok=True)
    if due.audit_entries:
        with archive.catalog.write() as session:
            session.exec(delete(AuditEntry).where(_older(AuditEntry.at, settings.keep_audit_days)))


def note_missing(archive: Archive, sources: Sequence[str], listed: Collection[str]) -> None:
    """Start the clock of each lecture that is surely gone from these sources, and stop the others'.

    A share that is not mounted looks like a folder that is empty or missing. So a recording counts
    as gone only if the folder round it still holds others. A folder of its own may go with it.
    """
    roots = tuple(
        (it if it.startswith(S3_SCHEME) else os.path.realpath(it)).rstrip("/") + "/"
        for it in sources
    )
    with archive.catalog.read() as session:
        videos = session.exec(select(Video).where(col(Video.superseded_by).is_(None))).all()
    filled = {folder for uri in listed for folder in _folders(uri)}
    lectures_in = Counter(folder for it in videos for folder in _folders(it.uri or ""))

    def is_gone(video: Video) -> bool:
        if video.uri is None:
            return True
        if video.uri in listed or _is_there(archive, video):
            return False
        for folder in _folders(video.uri):
            if folder in filled:
                return folder.startswith(roots)
            if lectures_in[folder] > 1 or os.path.lexists(folder.rstrip("/")):
                break
        return False

    searched = [it for it in videos if it.uri is None or it.uri.startswith(roots)]
    changed = [it for it in searched if is_gone(it) != bool(it.missing_since)]
    with archive.catalog.write() as session:
        for video in changed:
            since = None if video.missing_since else utc_now()
            session.exec(update(Video).where(col(Video.id) == video.id).values(missing_since=since))


def _expire_review(archive: Archive, video: Video) -> None:
    """The track stays as it was corrected."""
    days = archive.settings.keep_corrections_days
    audit.record(archive.catalog, WHO, "expired", "corrections", video)
    with archive.catalog.write() as session:
        for table in _STATEMENTS:
            session.exec(
                delete(table).where(table.video_id == video.id, _older(table.created_at, days))
            )
        runs = select(Run.id).where(Run.video_id == video.id)
        session.exec(delete(ReviewScore).where(col(ReviewScore.run_id).in_(runs)))
        left = session.exec(select(Correction.id).where(Correction.video_id == video.id)).first()
    if not left:
        archive.store.remove(uncorrected_key(video.id))


def _is_there(archive: Archive, video: Video) -> bool:
    try:
        return bool(video.uri and recordings.look_up(video.uri, archive.settings))
    except OSError:  # What cannot be asked after is not known to be gone.
        return True


def _folders(uri: str) -> Iterator[str]:
    """From the innermost, each with its closing slash."""
    return (uri[: at + 1] for at in reversed(range(len(uri))) if uri[at] == "/")


def _older(column: datetime | None, days: float | None) -> Any:
    return (
        sa.false()
        if days is None
        else sa.and_(col(column).is_not(None), col(column) < utc_now() - timedelta(days))
    )
