"""The start of a night: finding what is new among the recordings, and queueing it."""

import time
from collections.abc import Callable, Sequence

from sqlmodel import select

from lectrack.errors import InputError, LectrackError
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive
from lectrack.storage.intake import Intake
from lectrack.storage.metadata import Describer
from lectrack.storage.nights import open_night
from lectrack.storage.recordings import list_recordings
from lectrack.storage.tables import Job, JobState, Night, Video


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
    night = Night(started_at=archive.catalog.clock())
    try:
        archive.check()
        intake = Intake(archive, Describer(settings), night.problems.append)
        found = list_recordings(sources, settings, night.problems.append)
        if not found and not night.problems:  # A share that is not mounted looks like this.
            raise InputError(f"there is no recording in {', '.join(sources)}")
        night.found, now, quiet = len(found), time.time(), settings.quiet_seconds
        ready = [f for f in found if intake.is_known(f) or abs(now - f.modified) >= quiet]
        for video in intake.take(ready):
            night.queued += archive.jobs.offer([video.id])
            on_queued()
        night.queued += archive.jobs.offer(intake.video_ids.values())
        night.problems += _copies_of_failures(archive, intake)
        night.unsettled = len(found) - len(ready) + len(intake.still_changing)
        night.undescribed = len(intake.undescribed)
    except (LectrackError, OSError) as error:
        night.problems.append(str(error))
    open_night(archive.catalog, night)
    return night


def _copies_of_failures(archive: Archive, intake: Intake) -> list[str]:
    """A recorder that fails tends to write the same file each time, and each is a lost lecture."""
    failed = select(Video.id, Video.uri).join(Job).where(Job.state == JobState.FAILED)
    with archive.catalog.read() as session:
        uris = dict(session.exec(failed).all())
    return [
        f"{file.uri}: the same content as {uris[video_id]}, which failed"
        for file, video_id in intake.video_ids.items()
        if uris.get(video_id, file.uri) != file.uri and not intake.is_known(file)
    ]
