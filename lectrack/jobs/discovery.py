"""The start of a night: finding what is new among the recordings, and queueing it."""

import time
from collections.abc import Callable, Sequence

from sqlmodel import select

from lectrack.errors import LectrackError
from lectrack.ingest.intake import Intake
from lectrack.jobs import retention
from lectrack.jobs.deleting import erase_excluded
from lectrack.jobs.nights import failure_line, save_night
from lectrack.jobs.queue import JobQueue, among
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import Unavailable
from lectrack.storage.results import lost_tracks
from lectrack.storage.tables import Job, JobState, Night, Video

MOST_LOST = 100
"""More lost tracks than this are a fault of the store, and are not made again unasked."""


def begin_night(
    archive: Archive,
    sources: Sequence[str],
    settings: OperationSettings,
    on_queued: Callable[[], None] = lambda: None,
) -> Night:
    """Queue the new and the changed, and record the night. Whatever goes wrong is its problem.

    It compares the files with the catalog, not with the calendar, so it also finds the recordings
    of any night that was missed.
    """
    night, queue = Night(started_at=archive.catalog.clock(), searching=True), JobQueue(archive)
    save_night(archive.catalog, night)
    try:
        archive.check()
        intake = Intake(archive, settings, night.problems.append)
        found, now = intake.find(sources), time.time()
        night.found = len(found) + len(intake.excluded)
        ready = [
            lecture
            for lecture in found
            if intake.is_known(lecture)
            or all(abs(now - it.file.modified) >= settings.quiet_seconds for it in lecture.members)
        ]
        for video_id in intake.take(ready):
            night.queued += queue.offer([video_id])
            on_queued()
        night.excluded = len(intake.excluded) + len(erase_excluded(archive))
        if archive.settings.keep_without_recording_days:
            retention.note_missing(archive, sources, intake.listed)
        retention.expire(archive, retention.expiring(archive))
        night.queued += queue.offer(intake.video_ids.values())
        night.problems += _copies_of_failures(archive, intake)
        night.unsettled = len(found) - len(ready) + len(intake.still_changing)
        night.undescribed, night.undescribed_files = len(intake.undescribed), intake.undescribed
        _queue_lost_tracks(archive, night)
    except (LectrackError, OSError) as error:
        night.problems.append(str(error))
    night.searching = False
    save_night(archive.catalog, night)
    return night


def _queue_lost_tracks(archive: Archive, night: Night) -> None:
    lost = lost_tracks(archive)
    if len(lost) > MOST_LOST:
        raise Unavailable(
            f"{len(lost)} tracks are missing from {archive.store.name} or damaged; "
            "mount the store, restore a back-up, or track them again with `lectrack process`"
        )
    with archive.catalog.write() as session:
        for video in session.exec(select(Video).where(among(Video.id, lost))).all():
            JobQueue(archive).enqueue(session, video.id)
            night.queued += 1
            night.problems.append(
                failure_line(video, "its stored track was lost, and is made again")
            )


def _copies_of_failures(archive: Archive, intake: Intake) -> list[str]:
    """A recorder that fails tends to write the same file each time, and each is a lost lecture."""
    failed = select(Video.id, Video.uri).join(Job).where(Job.state == JobState.FAILED)
    with archive.catalog.read() as session:
        uris = dict(session.exec(failed).all())
    return [
        f"{lecture.uri}: the same content as {uris[video_id]}, which failed; replace it"
        for lecture, video_id in intake.video_ids.items()
        if uris.get(video_id, lecture.uri) != lecture.uri
        and not (lecture.package or intake.is_known(lecture))
    ]
