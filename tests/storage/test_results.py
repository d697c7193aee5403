"""Publishing, replacing and deleting results, on each catalog and each store."""

import io
import os

import numpy as np
import pytest

from lectrack.errors import InputError
from lectrack.formats.truth import Truth, write_truth
from lectrack.geometry import Box
from lectrack.guidance import Absence, Guidance, Sighting
from lectrack.jobs.queue import JobQueue
from lectrack.jobs.scoring import rescore
from lectrack.storage import results
from lectrack.storage.corrections import guidance_for
from lectrack.storage.errors import LeaseLost, Unavailable
from lectrack.storage.rooms import RoomProfile, save_room
from lectrack.storage.tables import Correction, Event, Metrics, Run, Summary, Tracklet, ZoneTime
from tests.scripts import Script
from tests.storage.rows import TRACK, add_video, finish, job_of, rows_of, tables_in_use, take

OTHER = Script().stand(10).done()
WHOLE = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))


def truth_of(track):
    write_truth(Truth(track.xywh, np.ones(len(track), bool)), data := io.BytesIO())
    return data.getvalue()


@pytest.mark.usefixtures("any_catalog", "any_store")
class TestContract:
    def test_a_result_is_stored_whole(self, archive):
        with archive.catalog.write() as session:
            save_room(session, "Hall", RoomProfile(zones={"all": WHOLE}))
        add_video(archive, room="Hall")
        finish(archive, take(archive))
        run, track = results.read_result(archive, "a")
        np.testing.assert_array_equal(track.xywh, TRACK.xywh)
        assert run.settings["detector"] == archive.settings.detector
        assert run.versions["tracker"] == "t"
        assert sorted((t.first, t.stop) for t in rows_of(archive, Tracklet)) == [(0, 40), (70, 100)]
        assert [(e.cause, e.start, e.end) for e in rows_of(archive, Event)] == [
            ("out_of_view", 4, 7)
        ]
        assert rows_of(archive, Summary)[0].exits == 1
        assert rows_of(archive, ZoneTime)[0].seconds == pytest.approx(7)
        assert rows_of(archive, Metrics) == []

    def test_the_old_result_stays_until_the_new_one_is_whole(self, archive):
        add_video(archive)
        finish(archive, take(archive))
        JobQueue(archive).retry("a")
        lease = take(archive)
        archive.store.put(lease.key("checkpoint"), b"other people")
        archive.tidy("a")
        assert len(archive.store.keys("videos")) == 2
        assert results.read_trajectory(archive, "a").absences()
        finish(archive, lease, OTHER)
        archive.sweep()
        assert not results.read_trajectory(archive, "a").absences()
        assert archive.store.keys("videos") == [lease.key("tracklets.parquet")]
        assert rows_of(archive, Event) == []
        assert not job_of(archive).untidy

    def test_delete_leaves_nothing_of_one_video_and_all_of_another(self, archive):
        add_video(archive, "a")
        archive.save_truth("a", "a.csv", truth_of(TRACK))
        finish(archive, take(archive))
        with archive.catalog.write() as session:
            session.add(Correction(video_id="a", kind="absence", start=0, end=1))
        (archive.local_folder("a") / "preview.mp4").touch()
        archive.store.put("videos/ab/x", b"")
        JobQueue(archive).retry("a")
        running = take(archive)
        archive.delete("a")
        with pytest.raises(LeaseLost):
            finish(archive, running)
        assert tables_in_use(archive) == set()
        assert archive.store.keys("videos") == ["videos/ab/x"]
        assert not list(archive.home.glob("local/*"))


def test_no_row_is_written_when_its_object_cannot_be(archive):
    add_video(archive)
    (archive.home / "store").touch()
    with pytest.raises(Unavailable):
        finish(archive, take(archive))
    assert tables_in_use(archive) == {"video", "job"}


def test_a_reader_follows_a_result_that_is_replaced_under_it(archive, monkeypatch):
    add_video(archive)
    finish(archive, take(archive))
    get = type(archive.store).get

    def replace_first(store, key):
        monkeypatch.setattr(type(store), "get", get)
        JobQueue(archive).retry("a")
        finish(archive, take(archive), OTHER)
        archive.tidy("a")
        return get(store, key)

    monkeypatch.setattr(type(archive.store), "get", replace_first)
    assert not results.read_trajectory(archive, "a").absences()


def test_truth_beside_the_video_is_scored_and_given_truth_overrules_it(archive, tmp_path):
    (tmp_path / "a.csv").write_bytes(truth_of(OTHER))
    add_video(archive, uri=str(tmp_path / "a.mp4"))
    finish(archive, take(archive))
    (metrics,) = rows_of(archive, Metrics)
    assert (metrics.et, metrics.ed) == (1, pytest.approx(3))
    archive.save_truth("a", "mine.csv", truth_of(TRACK))
    assert rescore(archive, "a").et == rows_of(archive, Metrics)[0].et == 0
    stored = rows_of(archive, Run)[0].track_key.replace("tracklets.parquet", "metrics.json")
    assert b'"ET": 0' in archive.store.get(stored)


def test_truth_that_does_not_fit_costs_no_track(archive):
    add_video(archive)
    archive.save_truth("a", "short.csv", truth_of(Script().stand(2).done()))
    finish(archive, take(archive))
    assert job_of(archive).state == "done"
    assert job_of(archive).cause.startswith("not scored: short.csv: does not fit")
    assert rows_of(archive, Metrics) == []


def test_corrections_and_the_room_guide_every_run(archive):
    add_video(archive, room="Hall")
    with archive.catalog.write() as session:
        save_room(session, "Hall", RoomProfile(stage=WHOLE, ignore=[WHOLE]))
        session.add(Correction(video_id="a", kind="sighting", start=2, end=2, x=5, y=6))
        session.add(Correction(video_id="a", kind="absence", start=3, end=4))
    finish(archive, take(archive))
    with archive.catalog.read() as session:
        guidance = guidance_for(session, archive.find("a"))
    assert guidance == Guidance((Sighting(2, Box(5, 6, 0, 0)),), (Absence(3, 4),), WHOLE, (WHOLE,))


def test_local_files_go_when_their_video_has_or_they_lie_unused(archive):
    for name in "ab":
        add_video(archive, name)
    folders = [archive.local_folder(name) for name in ("a", "b", "deleted-elsewhere")]
    os.utime(folders[1], (0, 0))
    archive.prune()
    assert [folder.exists() for folder in folders] == [True, False, False]


def test_a_name_that_two_videos_share_is_not_guessed(archive):
    for video_id in "ab":
        add_video(archive, video_id, name="lecture.mp4")
    with pytest.raises(InputError, match="2 videos are called"):
        archive.find("lecture.mp4")
    with pytest.raises(InputError, match="no video"):
        archive.find("%")
