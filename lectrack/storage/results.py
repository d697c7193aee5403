"""Publishing and reading a video's result. Objects come first, then all rows in one transaction."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic_core import to_jsonable_python
from sqlmodel import Session, col, delete, select

from lectrack import __version__
from lectrack.analytics import summarise
from lectrack.errors import InputError
from lectrack.evaluation import reid
from lectrack.formats.parquet import from_parquet, to_parquet
from lectrack.formats.truth import find_truth, read_truth, truth_names
from lectrack.guidance import Guidance
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import TrackingSettings
from lectrack.storage import jobs, recordings
from lectrack.storage.archive import METRICS, TRACK, Archive, object_key
from lectrack.storage.errors import MissingObject
from lectrack.storage.jobs import Lease
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.rooms import load_room
from lectrack.storage.summaries import store_summary
from lectrack.storage.tables import Event, Job, JobState, Metrics, Run, Tracklet, Video
from lectrack.trajectory import State, Trajectory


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
    track, note = result.trajectory, None
    with archive.jobs.holding(lease) as (session, _):
        video = session.get_one(Video, lease.video_id)
        layout = load_room(session, video.room).layout
    try:
        metrics = _score(archive, video, track)
    except InputError as error:
        metrics, note = None, f"not scored: {error}"
    summary = summarise(track, layout)
    archive.store.put(object_key(lease, TRACK), to_parquet(track))
    _put_metrics(archive, lease, metrics)
    with archive.jobs.holding(lease) as (session, job):
        run = _run(lease, result)
        run.finished_at = archive.catalog.now(session)
        session.exec(delete(Run).where(col(Run.video_id) == video.id))
        session.add(run)
        session.flush()
        _add_stretches(session, run.id, track)
        if metrics:
            session.add(Metrics(run_id=run.id, **asdict(metrics)))
        store_summary(session, video.id, summary)
        job.progress = 1.0
        jobs.end(job, JobState.DONE, run.finished_at, note)


def read_result(archive: Archive, video_id: str) -> tuple[Run, Trajectory]:
    """A video's current run and its track, even while a new run replaces it."""
    run = None
    while True:
        with archive.catalog.read() as session:
            tried, run = run, session.exec(select(Run).where(Run.video_id == video_id)).first()
        if run is None:
            raise InputError(f"the video {video_id} has no result yet; see `lectrack jobs`")
        try:
            return run, from_parquet(archive.store.get(run.track_key))
        except MissingObject:
            if tried and tried.id == run.id:
                raise


def read_trajectory(archive: Archive, video_id: str) -> Trajectory:
    return read_result(archive, video_id)[1]


def stored_metrics(archive: Archive, run_id: str) -> reid.Metrics | None:
    with archive.catalog.read() as session:
        row = session.get(Metrics, run_id)
    return reid.Metrics(**row.model_dump(exclude={"run_id"})) if row else None


def rescore(archive: Archive, video_id: str) -> reid.Metrics | None:
    """Score the current result against the truth as it is now, if there is any, and store that."""
    run, track = read_result(archive, video_id)
    with archive.catalog.read() as session:
        video = session.get_one(Video, video_id)
    if metrics := _score(archive, video, track):
        _put_metrics(archive, Lease(video_id, run.id), metrics)
        with archive.catalog.write() as session:
            if session.get(Run, run.id):
                session.merge(Metrics(run_id=run.id, **asdict(metrics)))
            if (job := session.get(Job, video_id)) and job.state == JobState.DONE:
                job.cause = None
        archive.tidy(video_id)
    return metrics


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
        track_key=object_key(lease, TRACK),
        settings=decisive(result.settings) | how,
        versions={"lectrack": __version__, **result.versions},
    )


def _add_stretches(session: Session, run_id: str, track: Trajectory) -> None:
    for part in track.stretches():
        row = {**asdict(part), "run_id": run_id, "cause": part.state.label, "seconds": part.seconds}
        session.add((Tracklet if part.state is State.OBSERVED else Event).model_validate(row))


def _put_metrics(archive: Archive, lease: Lease, metrics: reid.Metrics | None) -> None:
    if metrics:
        archive.store.put(object_key(lease, METRICS), json.dumps(metrics.as_json()).encode())


def _score(archive: Archive, video: Video, track: Trajectory) -> reid.Metrics | None:
    with _truth(archive, video) as path:
        try:
            return reid.score_closest(track, read_truth(path, track)) if path else None
        except InputError as error:  # Name the file as the user knows it, not our copy.
            raise InputError(str(error).removeprefix(f"{path and path.parent}/")) from None


@contextmanager
def _truth(archive: Archive, video: Video) -> Iterator[Path | None]:
    """The truth that was given for a video, or else what lies beside it."""
    if video.truth_key or not video.uri:
        with archive.truth_file(video) as path:
            yield path
    elif video.uri.startswith(S3_SCHEME):
        with TemporaryDirectory(dir=archive.local_folder(video.id)) as folder:
            for name in truth_names(video.name):
                uri = video.uri.removesuffix(video.name) + name
                if recordings.look_up(uri, archive.settings):
                    recordings.copy(uri, Path(folder, name), archive.settings)
            yield find_truth(Path(folder, video.name))
    else:
        yield find_truth(Path(video.uri))
