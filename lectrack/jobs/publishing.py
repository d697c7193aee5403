"""Publishing a video's result. Objects come first, then all rows in one transaction."""

from dataclasses import asdict, dataclass

from pydantic_core import to_jsonable_python
from sqlmodel import col, delete

from lectrack import __version__
from lectrack.analytics import summarise
from lectrack.errors import InputError
from lectrack.formats.parquet import to_parquet
from lectrack.guidance import Guidance
from lectrack.jobs.queue import JobQueue, Lease, end
from lectrack.jobs.scoring import score_run
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import TrackingSettings
from lectrack.storage.archive import TRACK, Archive
from lectrack.storage.results import add_stretches
from lectrack.storage.rooms import load_room
from lectrack.storage.summaries import store_summary
from lectrack.storage.tables import JobState, Metrics, Run, Video
from lectrack.trajectory import Trajectory


@dataclass(frozen=True)
class Result:
    trajectory: Trajectory
    settings: TrackingSettings
    guidance: Guidance
    versions: dict[str, str]
    wall_seconds: float


def publish(archive: Archive, lease: Lease, result: Result) -> None:
    """Make this the video's result and end its job, unless the lease has been lost.

    Truth that cannot be used costs no track: the job is done, and its cause says what was wrong.
    """
    queue, track, note = JobQueue(archive), result.trajectory, None
    with queue.holding(lease) as (session, _):
        video = session.get_one(Video, lease.video_id)
        layout = load_room(session, video.room).layout
    try:
        metrics = score_run(archive, video, lease.token, track)
    except InputError as error:
        metrics, note = None, f"not scored: {error}"
    summary, parquet = summarise(track, layout), to_parquet(track)
    archive.store.put(lease.key(TRACK), parquet)
    with queue.holding(lease) as (session, job):
        run = _run(lease, result)
        run.finished_at, run.track_bytes = archive.catalog.now(session), len(parquet)
        session.exec(delete(Run).where(col(Run.video_id) == video.id))
        session.add(run)
        session.flush()
        add_stretches(session, run.id, track)
        if metrics:
            session.add(Metrics(run_id=run.id, **asdict(metrics)))
        store_summary(session, video.id, summary)
        job.progress = 1.0
        end(job, JobState.DONE, run.finished_at, note)


def _run(lease: Lease, result: Result) -> Run:
    track = result.trajectory
    how = {"device": result.settings.device, "guidance": to_jsonable_python(result.guidance)}
    return Run(
        id=lease.token,
        video_id=lease.video_id,
        wall_seconds=result.wall_seconds,
        width=int(track.width),
        height=int(track.height),
        frames=len(track),
        duration=track.duration,
        coverage=track.coverage,
        partial=bool(track.partial),
        presenters=len(track.presenters),
        confidence=track.confidence,
        other_seconds=track.other_seconds,
        track_key=lease.key(TRACK),
        settings=decisive(result.settings) | how,
        versions={"lectrack": __version__, **result.versions},
    )
