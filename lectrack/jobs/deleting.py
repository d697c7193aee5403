"""Deleting lectures: on request, and without a trace for those that are excluded."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlmodel import Session, delete, select, update

from lectrack.ingest.files import members_of
from lectrack.jobs.queue import among
from lectrack.storage import audit
from lectrack.storage.archive import Archive
from lectrack.storage.consent import Rules, file_mark
from lectrack.storage.home import scrub_log
from lectrack.storage.names import LABELS
from lectrack.storage.tables import AuditEntry, ExcludedFile, Job, Leftover, Night, Source, Video


def delete_lectures(
    archive: Archive,
    videos: Sequence[Video],
    who: str,
    action: audit.Action = "deleted",
    why: str | None = None,
) -> None:
    """The catalog keeps each file's path and hash, so that no night brings the lecture back."""
    for video in videos:
        audit.record(archive.catalog, who, action, why, video)
        _delete(archive, video.id)


def excluded_lectures(archive: Archive, rules: Rules) -> dict[str, list[int]]:
    """The ids of the catalog's excluded lectures, each with those of its exclusions."""
    columns: list[Any] = [Video.id, *(getattr(Video, it) for it in LABELS)]
    with archive.catalog.read() as session:
        rows = session.exec(select(*columns)).all() if rules.excluded else ()
    return {row.id: found for row in rows if (found := rules.exclusions(row._asdict()))}


def erase_excluded(archive: Archive) -> list[str]:
    """Delete them, and every mention of them. If this is cut short, the next call finishes it."""
    with archive.catalog.read() as session:
        rules = Rules.load(session)
    if not (found := excluded_lectures(archive, rules)):
        return []
    with archive.catalog.write() as session:
        related = among(Video.id, found) | among(Video.superseded_by, found)
        videos = session.exec(select(Video).where(related)).all()
        video_ids = [it.id for it in videos]
        mentions = {text for video in videos for text in _mentions(video)}
        session.exec(delete(Job).where(among(Job.video_id, video_ids)))
        exclusions = {it.id: found.get(it.id) or found[str(it.superseded_by)] for it in videos}
        for source in session.exec(select(Source).where(among(Source.video_id, video_ids))).all():
            for mark in (file_mark(source.digest), file_mark(source.uri, source.stamp)):
                for consent_id in exclusions[str(source.video_id)]:
                    session.merge(ExcludedFile(mark=mark, consent_id=consent_id))
            mentions.add(source.uri)
            session.delete(source)
        _scrub_nights(session, mentions)
        entries = update(AuditEntry).where(among(AuditEntry.video_id, video_ids))
        session.exec(entries.values(video_id=None, lecture="a lecture since excluded"))
    scrub_log(archive.home, mentions)
    for video_id in found:
        _delete(archive, video_id)
    scrub_log(archive.home, mentions)  # A worker may have logged the loss of its job meanwhile.
    archive.catalog.drop_history()
    return video_ids


def clear_up_after(archive: Archive, video: Video) -> None:
    """If a lecture was deleted while this worker had it, remove what the attempt has left since."""
    with archive.catalog.read() as session:
        if session.get(Video, video.id):
            return
    _delete(archive, video.id)
    scrub_log(archive.home, _mentions(video))


def _delete(archive: Archive, video_id: str) -> None:
    earlier = archive.superseded(video_id)
    with archive.catalog.write() as session:
        for each in (video_id, *earlier):
            session.merge(Leftover(video_id=each))
    archive.delete(video_id)


def _mentions(video: Video) -> set[str]:
    return {video.id, *(it["uri"] for it in members_of(video) if it["uri"])}


def _scrub_nights(session: Session, mentions: Collection[str]) -> None:
    for night in session.exec(select(Night)):
        for name in ("undescribed_files", "failures", "flagged", "problems"):
            text = "\n".join(lines := getattr(night, name))
            if present := [it for it in mentions if it in text]:
                setattr(
                    night, name, [line for line in lines if not any(it in line for it in present)]
                )
