"""Scoring a video's track against the truth that was given for it, or that lies beside it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from lectrack.errors import InputError
from lectrack.evaluation import reid
from lectrack.formats.truth import find_truth, read_truth, truth_names
from lectrack.ingest import recordings
from lectrack.storage.archive import METRICS, Archive, run_key
from lectrack.storage.objects import S3_SCHEME
from lectrack.storage.results import read_result
from lectrack.storage.tables import Job, JobState, Metrics, Run, Video
from lectrack.trajectory import Trajectory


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
