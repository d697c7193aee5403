"""A small archive whose every answer is known."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from lectrack.ingest.recordings import look_up
from lectrack.jobs.queue import JobQueue
from lectrack.queries import Library
from lectrack.storage.rooms import RoomProfile
from lectrack.storage.tables import Source, Video
from lectrack.trajectory import State
from tests.media import write_video
from tests.scripts import Script
from tests.storage.rows import add_video, finish, take

SIZE = (320, 180)
LEFT = RoomProfile(zones={"left": ((0, 0), (0.5, 0), (0.5, 1), (0, 1))})
TEACHER = (230, 40, 40)

# In view 0-26, out 26-38, in view 38-46 (unsure for the first 3 s), cut 46-50, in view 50-60.
WALKER = Script(size=SIZE).stand(10).walk(6, 0.8).stand(10).away(12, back_at=0.3)
WALKER = WALKER.stand(3, score=0.4).stand(5).away(4, State.CUT).stand(10).done()
STILL = Script(0.7, size=SIZE).stand(18).away(2, State.OCCLUDED).done()
GUEST = Script(0.5, size=SIZE).stand(40).away(20).done()
PAIR = replace(WALKER, confidence=0.8, other_seconds=40, co_presenters=(GUEST,))


def add_lecture(archive, video_id, track=None, day=None, **fields):
    """Without a track, its job fails."""
    add_video(archive, video_id, **fields)
    with archive.catalog.write() as session:
        video = session.get(Video, video_id)
        if day:
            video.recorded_at = datetime.fromisoformat(f"{day} 10:15")
        if file := look_up(video.uri, archive.settings):
            session.merge(Source(uri=file.uri, stamp=file.stamp, digest="", video_id=video_id))
    lease = take(archive, [video_id])
    if track is None:
        JobQueue(archive).fail(lease, "the file is empty")
    else:
        finish(archive, lease, track)


def film(track, path, **options):
    """A recording in which the teacher is a red block, just where the track says."""
    pictures = np.full((len(track), track.height, track.width, 3), 90, np.uint8)
    for frame in np.flatnonzero(track.visible):
        x, y, w, h = track.xywh[frame].round().astype(int)
        pictures[frame, y : y + h, x : x + w] = TEACHER
    return write_video(path, pictures, rate=10, options={"preset": "ultrafast"}, **options)


@pytest.fixture(scope="session")
def walker_video(tmp_path_factory):
    return film(WALKER, tmp_path_factory.mktemp("recordings") / "a.mp4")


@pytest.fixture
def library(archive, walker_video):
    physics = {"course": "Physics", "room": "Hall"}
    add_lecture(archive, "a", WALKER, "2024-03-04", teacher="Ada", uri=str(walker_video), **physics)
    add_lecture(archive, "b", STILL, "2024-03-10", teacher="Bo", **physics)
    add_lecture(archive, "c", STILL, "2024-04-01", teacher="Bo", course="Übung 100%")
    add_lecture(archive, "d", None, "2024-04-02", **physics)
    with Library(archive.settings) as opened:
        yield opened
