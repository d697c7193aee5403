"""A video's result: its rows, and its track as an object."""

from contextlib import suppress
from dataclasses import asdict

from sqlmodel import Session, col, select

from lectrack.errors import InputError
from lectrack.evaluation import reid
from lectrack.formats.parquet import DamagedTrack, from_parquet
from lectrack.storage.archive import Archive
from lectrack.storage.errors import ArchivedObject, LostTrack, MissingObject
from lectrack.storage.tables import Event, Job, JobState, Metrics, Run, Tracklet, Video
from lectrack.trajectory import State, Trajectory


def read_result(archive: Archive, video_id: str) -> tuple[Run, Trajectory]:
    """A video's current run and its track, even while a new run replaces it.

    If the track is lost, its size is forgotten, so that the next night looks at it.
    """
    run = None
    while True:
        with archive.catalog.read() as session:
            tried, run = run, session.exec(select(Run).where(Run.video_id == video_id)).first()
        if run is None:
            raise InputError(f"the video {video_id} has no result yet; see `lectrack jobs`")
        try:
            return run, from_parquet(archive.store.get(run.track_key))
        except (MissingObject, DamagedTrack) as error:
            if tried and tried.id == run.id:
                _set_size(archive, run, None)
                state = "missing" if isinstance(error, MissingObject) else "damaged"
                raise LostTrack(
                    f"its stored track is {state}; `lectrack retry {video_id}` "
                    "or the next night tracks it again"
                ) from None


def read_trajectory(archive: Archive, video_id: str) -> Trajectory:
    return read_result(archive, video_id)[1]


def lost_tracks(archive: Archive) -> list[str]:
    """The videos that are done, and whose track is missing or damaged.

    Only a track whose size is not the recorded one is read.
    """
    sizes, lost = archive.store.sizes("videos"), []
    done = select(Run.video_id, Run.track_key, Run.track_bytes).join(
        Job, col(Job.video_id) == Run.video_id
    )
    with archive.catalog.read() as session:
        listed = done.join(Video, col(Video.id) == Run.video_id).where(
            col(Video.superseded_by).is_(None)
        )
        rows = session.exec(listed.where(Job.state == JobState.DONE)).all()
    for video_id, key, size in rows:
        if size is None or size != sizes.get(key):
            try:
                with suppress(InputError, ArchivedObject):  # Deleted meanwhile, or in a cold tier.
                    run, _ = read_result(archive, video_id)
                    _set_size(archive, run, sizes.get(run.track_key))
            except LostTrack:
                lost.append(video_id)
    return lost


def stored_metrics(archive: Archive, run_id: str) -> reid.Metrics | None:
    with archive.catalog.read() as session:
        row = session.get(Metrics, run_id)
    return reid.Metrics(**row.model_dump(exclude={"run_id"})) if row else None


def add_stretches(session: Session, run_id: str, whole: Trajectory) -> None:
    """The first presenter's tracklets, and every presenter's absences during the class."""
    for part in whole.tracklets():
        session.add(Tracklet.model_validate({**asdict(part), "run_id": run_id}))
    frames = whole.frames_between(*whole.class_time[:2]) if whole.class_time else None
    for presenter, track in enumerate(whole.presenters, 1):
        for part in track.stretches(frames):
            if part.state is not State.OBSERVED:
                about = {"run_id": run_id, "presenter": presenter, "cause": part.state.label}
                session.add(
                    Event.model_validate({**asdict(part), **about, "seconds": part.seconds})
                )


def _set_size(archive: Archive, run: Run, size: int | None) -> None:
    if size != run.track_bytes:
        with archive.catalog.write() as session:
            if row := session.get(Run, run.id):
                row.track_bytes = size
