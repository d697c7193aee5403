"""Publishing a video's result. Objects come first, then all rows in one transaction."""

from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np
from pydantic_core import to_jsonable_python
from sqlmodel import col, delete, select

from lectrack import __version__
from lectrack.errors import InputError
from lectrack.evaluation import reid
from lectrack.formats.parquet import to_parquet
from lectrack.geometry import iou
from lectrack.guidance import Guidance
from lectrack.jobs.queue import JobQueue, Lease, end
from lectrack.jobs.scoring import score_run
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import TrackingSettings
from lectrack.storage.archive import TRACK, Archive
from lectrack.storage.corrections import corrections_of
from lectrack.storage.errors import ArchivedObject, LostTrack
from lectrack.storage.results import add_stretches, read_trajectory
from lectrack.storage.setups import save_landmarks
from lectrack.storage.summaries import Summaries
from lectrack.storage.tables import CoTeacher, JobState, Metrics, Run, Video
from lectrack.trajectory import Trajectory


@dataclass(frozen=True)
class Result:
    trajectory: Trajectory
    settings: TrackingSettings
    guidance: Guidance
    versions: dict[str, str]
    wall_seconds: float


def publish(archive: Archive, lease: Lease, result: Result, note: str | None = None) -> None:
    """Make this the video's result, unless the lease is lost. The job ends, or goes on to export.

    Truth that cannot be used costs no track: the job is done, and its cause says what was wrong.
    """
    queue, track = JobQueue(archive), result.trajectory
    with queue.holding(lease) as (session, _):
        video = session.get_one(Video, lease.video_id)
    try:
        metrics = score_run(archive, video, lease.token, track)
    except InputError as error:
        metrics, note = None, f"not scored: {error}"
    if track.panorama:
        save_landmarks(archive, video.id, lease.token, track.panorama.landmarks)
    summaries, parquet = Summaries.of(archive, video, lease.token, track), to_parquet(track)
    old = _earlier_track(archive, video.id, len(track))
    renumbered = _renumbered(old, track)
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
        summaries.store(session)
        for teacher in session.exec(select(CoTeacher).where(CoTeacher.video_id == video.id)):
            teacher.presenter = renumbered.get(teacher.presenter or 0)
        for said in corrections_of(session, video.id):
            if said.effect is None:
                said.effect = _effect(old, track, said.presenter)
        job.progress, job.cause = 1.0, note
        if archive.settings.export_to:
            job.export_only, job.checkpoint_key, job.failures = True, None, 0
        else:
            end(job, JobState.DONE, run.finished_at, note)


def _earlier_track(archive: Archive, video_id: str, frames: int) -> Trajectory | None:
    with suppress(InputError, LostTrack, ArchivedObject):
        if len(old := read_trajectory(archive, video_id)) == frames:
            return old
    return None


def _renumbered(old: Trajectory | None, new: Trajectory) -> dict[int, int]:
    """For each presenter of the stored result, the number of the new track that is theirs."""
    found = {}
    for before, was in enumerate(old.presenters if old else (), 1):
        for now, track in enumerate(new.presenters, 1):
            same = np.sum(iou(was.xywh, track.xywh) >= reid.MIN_IOU)
            if 2 * same > np.sum(was.visible | track.visible):
                found[before] = now
    return found


def _effect(old: Trajectory | None, new: Trajectory, presenter: int) -> dict[str, float]:
    if old is None or presenter > min(len(old.presenters), len(new.presenters)):
        return {}
    was, now = old.presenter(presenter), new.presenter(presenter)
    changes = {
        "added": now.visible & ~was.visible,
        "removed": was.visible & ~now.visible,
        "moved": was.visible & now.visible & ~reid.agreement(was.xywh, now.xywh),
    }
    return {name: round(float(new.durations[it].sum()), 1) for name, it in changes.items()}


def _run(lease: Lease, result: Result) -> Run:
    track, ran = result.trajectory, result.trajectory.class_time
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
        class_start=ran and ran.start,
        class_end=ran and ran.end,
        flags=", ".join(ran.flags) if ran and ran.flags else None,
        track_key=lease.key(TRACK),
        settings=decisive(result.settings) | how,
        versions={"lectrack": __version__, **result.versions},
    )
