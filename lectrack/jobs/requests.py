"""What `process` asks for, and whether the catalog already holds the answer."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlmodel import select

from lectrack.errors import InputError, ModelError
from lectrack.guidance import Sighting
from lectrack.ingest.intake import current_video_ids
from lectrack.jobs.queue import JobQueue, among
from lectrack.settings import Settings
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import MAX_PRESENTERS, TrackingSettings
from lectrack.storage.archive import Archive
from lectrack.storage.errors import LostTrack
from lectrack.storage.names import teachers_in
from lectrack.storage.results import read_result
from lectrack.storage.tables import UNFINISHED, Job, JobState, Run, Video


@dataclass(frozen=True)
class Request:
    detector: str | None = None
    """Kept with the job, for whichever worker takes it."""
    sighting: Sighting | None = None
    again: bool = False
    """Process the video even if nothing has changed, and forget what was asked earlier."""
    presenters: int | None = None


def settings_for(settings: Settings, job: Job, video: Video) -> Settings:
    """A worker's settings, with what was asked of this job."""
    detector = job.detector or settings.detector
    presenters = job.presenters or _presenters(settings, video)
    return settings.model_copy(update={"detector": detector, "presenters": presenters})


def submit(archive: Archive, video_id: str, request: Request) -> bool:
    """Queue a video unless the same request has had its answer. Says whether there is work."""
    sighting = [request.sighting.time, *request.sighting.box] if request.sighting else None
    presenters, run = request.presenters, _whole_run(archive, video_id)
    versions = _versions(archive.settings) if run else {}
    with archive.catalog.write() as session:
        job = session.get(Job, video_id)
        if job is not None and not request.again:
            if job.state != JobState.FAILED:
                sighting = sighting or job.sighting
            presenters = presenters or job.presenters
            if job.state == JobState.DONE:
                wanted = decisive(archive.settings)
                wanted["presenters"] = presenters or _presenters(
                    archive.settings, session.get_one(Video, video_id)
                )
                same = run is not None and _was_made_with(run, wanted, versions)
            else:
                asked = job.detector, job.presenters
                same = asked == (request.detector, presenters) and not job.transient_failure
            if same and sighting == job.sighting:
                return job.state in UNFINISHED
        job = JobQueue(archive).enqueue(session, video_id)
        job.detector, job.sighting, job.presenters = request.detector, sighting, presenters
        return True


def resubmit(
    archive: Archive, video_ids: list[str] | None, detector: str | None = None
) -> list[str]:
    """Queue these videos again, or else all that failed, and give the ids that were queued.

    A file that has been overwritten is read first, and its new content is queued instead.
    """
    wanted = Job.state == JobState.FAILED if video_ids is None else among(Video.id, video_ids)
    with archive.catalog.read() as session:
        videos = session.exec(select(Video).outerjoin(Job).where(wanted)).all()
    current = current_video_ids(archive, videos)
    with archive.catalog.write() as session:
        for video_id in current:
            if session.get(Video, video_id):
                job = JobQueue(archive).enqueue(session, video_id, resume=not detector)
                job.detector = detector
    return current


def _presenters(settings: Settings, video: Video) -> int:
    return min(max(settings.presenters, len(teachers_in(video.teacher))), MAX_PRESENTERS)


def _whole_run(archive: Archive, video_id: str) -> Run | None:
    """The video's result, unless it has none or its track is lost."""
    with suppress(InputError, LostTrack):
        return read_result(archive, video_id)[0]
    return None


def _versions(settings: Settings) -> dict[str, str]:
    from lectrack.models.loading import model_versions

    with suppress(ModelError):  # The attempt will say what is wrong with them.
        return model_versions(settings)
    return {}


def _was_made_with(run: Run, settings: dict[str, Any], versions: dict[str, str]) -> bool:
    """A setting that the run does not record had its default. A version may lack its hash."""
    used = {**decisive(TrackingSettings.model_construct()), **run.settings}
    return all(used[name] == value for name, value in settings.items()) and all(
        version.startswith(run.versions.get(name, "")) for name, version in versions.items()
    )
