"""Scoring a video's track against the truth that was given for it, or that lies beside it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlmodel import col, delete, select

from lectrack.errors import InputError
from lectrack.evaluation import reid
from lectrack.formats.parquet import DamagedTrack, from_parquet
from lectrack.formats.truth import Truth, find_truth, is_track, read_truth, truth_names
from lectrack.ingest import recordings
from lectrack.storage.archive import METRICS, Archive, run_key, uncorrected_key
from lectrack.storage.errors import LostTrack, MissingObject
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.results import read_result
from lectrack.storage.tables import Job, JobState, Metrics, Run, Video
from lectrack.trajectory import Trajectory

ROUNDING_PIXELS = 0.51
"""An export rounds a box by no more than this."""


def rescore(archive: Archive, video_id: str) -> reid.Metrics | None:
    """Score the current result against the truth as it is now, if there is any, and store that."""
    run, track = read_result(archive, video_id)
    with archive.catalog.read() as session:
        video = session.get_one(Video, video_id)
    if metrics := score_run(archive, video, run.id, track):
        with archive.catalog.write() as session:
            if session.get(Run, run.id):
                session.merge(Metrics(run_id=run.id, **asdict(metrics)))
            if (job := session.get(Job, video_id)) and job.state == JobState.DONE:
                job.cause = None
        archive.tidy(video_id)
    return metrics


def remove_truth(archive: Archive, video_id: str) -> None:
    """Forget the truth that was given, and its figures. Truth beside the recording counts again."""
    archive.set_truth(video_id, None)
    with archive.catalog.write() as session:
        run_id = session.exec(select(Run.id).where(Run.video_id == video_id)).first()
        session.exec(delete(Metrics).where(col(Metrics.run_id) == run_id))
    archive.store.remove(run_key(video_id, str(run_id), METRICS))
    with suppress(InputError, LostTrack):
        rescore(archive, video_id)


def check_truth(archive: Archive, video_id: str, path: Path) -> None:
    """Refuse a file that does not fit the stored track, or that is one of our own tracks."""
    tracks = [read_result(archive, video_id)[1]]
    truth = read_truth(path, tracks[0])
    with suppress(MissingObject, DamagedTrack):
        tracks.append(from_parquet(archive.store.get(uncorrected_key(video_id))))
    ours = (it for whole in tracks for it in whole.presenters if len(it) == len(truth))
    if is_track(path) or (truth.visible.any() and any(_is_copy(truth, it) for it in ours)):
        raise InputError(
            f"{path}: is lectrack's own track, and would only score itself; "
            "correct its boxes first, or confirm the track in review"
        )


def _is_copy(truth: Truth, track: Trajectory) -> bool:
    """Truth from review agrees with the track too, but leaves the rest unlabelled."""
    close = np.isclose(truth.xywh, track.xywh, rtol=0, atol=ROUNDING_PIXELS, equal_nan=True)
    return bool(close.all())


def score_run(
    archive: Archive, video: Video, run_id: str, track: Trajectory
) -> reid.Metrics | None:
    """The metrics, if there is truth. They are put in the store, beside the run's track."""
    with _truth(archive, video) as path:
        if path is None:
            return None
        try:
            metrics = reid.score_closest(track, read_truth(path, track))
        except InputError as error:  # Name the file as the user knows it, not our copy.
            raise InputError(str(error).removeprefix(f"{path.parent}/")) from None
    archive.store.put(run_key(video.id, run_id, METRICS), json.dumps(metrics.as_json()).encode())
    return metrics


@contextmanager
def _truth(archive: Archive, video: Video) -> Iterator[Path | None]:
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
