"""What `process` asks for, and whether the catalog already holds the answer."""

from dataclasses import dataclass

from sqlmodel import select

from lectrack.guidance import Sighting
from lectrack.settings.operations import decisive
from lectrack.storage.archive import Archive
from lectrack.storage.jobs import UNFINISHED
from lectrack.storage.tables import Job, JobState, Run


@dataclass(frozen=True)
class Request:
    detector: str | None = None
    """Kept with the job, for whichever worker takes it."""
    sighting: Sighting | None = None
    again: bool = False
    """Process the video even if nothing has changed, and forget an earlier sighting."""


def submit(archive: Archive, video_id: str, request: Request) -> bool:
    """Queue a video unless the same request has had its answer. Says whether there is work."""
    sighting = [request.sighting.time, *request.sighting.box] if request.sighting else None
    with archive.catalog.write() as session:
        job = session.get(Job, video_id)
        if job is not None and not request.again:
            if job.state != JobState.FAILED:
                sighting = sighting or job.sighting
            if job.state == JobState.DONE:
                used = session.exec(select(Run.settings).where(Run.video_id == video_id)).one()
                same = all(used.get(k, v) == v for k, v in decisive(archive.settings).items())
            else:
                same = job.detector == request.detector and not job.passing
            if same and sighting == job.sighting:
                return job.state in UNFINISHED
        job = archive.jobs.enqueue(session, video_id)
        job.detector, job.sighting = request.detector, sighting
        return True


def resubmit(archive: Archive, video_ids: list[str] | None, detector: str | None) -> list[str]:
    """Queue these videos again, or else all that failed."""
    with archive.catalog.write() as session:
        if video_ids is None:
            video_ids = list(session.exec(select(Job.video_id).where(Job.state == JobState.FAILED)))
        for video_id in video_ids:
            archive.jobs.enqueue(session, video_id).detector = detector
    return video_ids
