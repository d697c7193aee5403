"""What `process` asks for, and whether the catalog already holds the answer."""

from dataclasses import dataclass

from sqlmodel import select

from lectrack.guidance import Sighting
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import TrackingSettings
from lectrack.storage.archive import Archive
from lectrack.storage.jobs import UNFINISHED
from lectrack.storage.tables import Job, JobState, Run


@dataclass(frozen=True)
class Request:
    detector: str | None = None
    """Kept with the job, for whichever worker takes it."""
    sighting: Sighting | None = None
    again: bool = False
    """Process the video even if nothing has changed, and forget what was asked earlier."""
    presenters: int | None = None


def submit(archive: Archive, video_id: str, request: Request) -> bool:
    """Queue a video unless the same request has had its answer. Says whether there is work."""
    sighting = [request.sighting.time, *request.sighting.box] if request.sighting else None
    presenters = request.presenters
    with archive.catalog.write() as session:
        job = session.get(Job, video_id)
        if job is not None and not request.again:
            if job.state != JobState.FAILED:
                sighting = sighting or job.sighting
            presenters = presenters or job.presenters
            if job.state == JobState.DONE:
                used = session.exec(select(Run.settings).where(Run.video_id == video_id)).one()
                wanted = decisive(archive.settings)
                wanted["presenters"] = presenters or archive.settings.presenters
                # A setting that the run does not record had its default then.
                used = {**decisive(TrackingSettings.model_construct()), **used}
                same = all(used[name] == value for name, value in wanted.items())
            else:
                asked = job.detector, job.presenters
                same = asked == (request.detector, presenters) and not job.passing
            if same and sighting == job.sighting:
                return job.state in UNFINISHED
        job = archive.jobs.enqueue(session, video_id)
        job.detector, job.sighting, job.presenters = request.detector, sighting, presenters
        return True


def resubmit(archive: Archive, video_ids: list[str] | None, detector: str | None) -> list[str]:
    """Queue these videos again, or else all that failed."""
    with archive.catalog.write() as session:
        if video_ids is None:
            video_ids = list(session.exec(select(Job.video_id).where(Job.state == JobState.FAILED)))
        for video_id in video_ids:
            archive.jobs.enqueue(session, video_id).detector = detector
    return video_ids
