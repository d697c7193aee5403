"""Lectures of several files, through real flows: regrouping, flags and publishing back."""

import json
import os
import shutil
import subprocess
from datetime import datetime

import pytest

from lectrack.jobs.discovery import begin_night
from lectrack.jobs.nights import close_night
from lectrack.queries import Library
from lectrack.queries.review import Review
from lectrack.storage.errors import Unavailable
from lectrack.storage.objects import FolderStore
from lectrack.tasks import video as tasks
from lectrack.trajectory import State
from tests.flows.lectures import LONG_AGO, jobs, record, script, steps_taken
from tests.ingest.packages import package, put
from tests.media import beep_time
from tests.queries.lectures import SIZE, STILL, film
from tests.scripts import Script
from tests.storage.rows import finish, take

pytestmark = pytest.mark.usefixtures("prefect")


def test_parts_that_were_tracked_alone_are_joined_with_their_review(
    run, archive, tmp_path, monkeypatch
):
    monkeypatch.setenv("LECTRACK_DETECTOR", "no-such-folder/none.pt")
    tracks = {"a": STILL, "b": Script(0.3, size=SIZE).stand(10).done()}
    for name, track in tracks.items():
        os.utime(film(track, tmp_path / f"{name}.mp4", beep_at=99), (LONG_AGO, LONG_AGO))
    begin_night(archive, [str(tmp_path)], archive.settings)
    with Library() as library:
        for name, track in tracks.items():
            finish(archive, take(archive, [archive.find(f"{name}.mp4").id]), track)
        close_night(archive)
        Review(second := library.lecture("b.mp4")).confirm(1, 2)
        Review(second).mark_absent(8, 9)
        manifest = put(
            tmp_path / "m.csv", "file,lecture_id,date\na,x,2026-11-02 9:15\nb,x,2026-11-02 9:16\n"
        )
        status, out, _ = run("nightly", tmp_path, "--manifest", manifest)
        assert (status, "1 queued, 1 done" in out, "a.mp4: looks silent" in out) == (0, True, True)

        lecture = library.lecture("b.mp4")
        assert [row.video for row in library.select().videos()] == [lecture.video.id]
        assert [(it.state, round(it.start, 6)) for it in lecture.track.stretches()] == [
            (State.OBSERVED, 0), (State.OCCLUDED, 18), (State.DAMAGED, 20), (State.OBSERVED, 60),
        ]  # fmt: skip
        review = Review(lecture)
        assert [(it.start, it.end) for it in (*review.confirmations(), *review.corrections())] == [
            (61, 62),
            (68, 69),
        ]
        assert review.truth().xywh[211].tolist() == pytest.approx(second.track.xywh[10].tolist())
        assert len(Review(library.by_id(second.video.id)).corrections()) == 1


@pytest.mark.usefixtures("scripted")
def test_exports_are_published_and_tried_again_without_tracking(
    run, archive, tmp_path, monkeypatch
):
    text = script("a", tmp_path / "journal", "f")
    package(
        tmp_path / "archive/org/p/0", {"a.mp4": ("presenter/source", text)}, teachers=("A", "B")
    )
    record(tmp_path / "archive/b.mp4", plan="f")
    monkeypatch.setenv("LECTRACK_EXPORT_TO", str(tmp_path / "out"))
    monkeypatch.setenv("LECTRACK_EXPORT_FORMATS", "csv, mot")
    monkeypatch.setattr(tasks, "export", tasks.export.with_options(retry_delay_seconds=0))
    put_file, outage = FolderStore.put_file, [Unavailable("down")] * 5

    def flaky(store, key, path):
        if outage:
            raise outage.pop()
        put_file(store, key, path)

    monkeypatch.setattr(FolderStore, "put_file", flaky)
    status, out, err = run("nightly", tmp_path / "archive")
    assert (status, "1 done, 1 failed" in out, "its csv export failed: down" in err) == (
        1,
        True,
        True,
    )
    assert "1 queued, 1 done" in run("nightly", tmp_path / "archive")[1]
    assert (len(steps_taken(tmp_path / "archive")), len(steps_taken(tmp_path))) == (3, 3)
    folders = {"p", f"b.{archive.find('b.mp4').id}"}
    written = {str(it.relative_to(tmp_path / "out")) for it in tmp_path.glob("out/*/*")}
    assert written == {f"{it}/lecture.{end}" for it in folders for end in ("track.csv", "mot.txt")}
    assert (tmp_path / "out/p/lecture.track.csv").read_text().splitlines()[-1].endswith(",2")
    assert {(job.state, job.cause) for job in jobs(archive).values()} == {("done", None)}


@pytest.mark.slow
def test_an_archive_of_three_platforms(run, shared, tmp_path, monkeypatch):
    if not shutil.which("ffmpeg"):
        pytest.skip("building it needs the ffmpeg program")
    subprocess.run(["bash", shared / "platforms/make.sh", tmp_path / "archive"], check=True)
    patterns = [
        "zoom/{course}/{teacher}/*",
        "teams/{course}/*",
        "downloads/{course}/{date} at {time}_*",
    ]
    monkeypatch.setenv("LECTRACK_PATH_PATTERN", json.dumps(patterns))
    monkeypatch.setenv("LECTRACK_TIMEZONE", "Europe/Berlin")
    for expected in ("7 found, 7 queued, 7 done", "7 found, 0 queued"):
        status, out, _ = run("nightly", tmp_path / "archive")
        assert (status, expected in out) == (0, True)
    with Library() as library:
        rows = list(library.select().videos("oldest"))
        assert [
            (it.course, it.room, it.teacher, it.recorded_at.replace(second=0)) for it in rows
        ] == [
            ("Physics 1", "Hall A", "Teacher A", datetime(2026, 11, 2, 9, 15)),
            ("Statistics", None, "Teacher D", datetime(2026, 11, 2, 10, 15)),
            ("Drama", "Stage", "Teacher B; Teacher C", datetime(2026, 11, 3, 14)),
            ("Security", None, None, datetime(2026, 11, 4, 14, 3)),
            ("Security", None, None, datetime(2026, 11, 5, 10)),
            ("Physics 1", "Hall A", "Teacher A", datetime(2026, 11, 9, 9, 15)),
            ("Security", "Hall B", "Teacher B", datetime(2026, 11, 10, 14)),
        ]
        late, _, drama, teams, _, parts, streams = (library.by_id(it.video).track for it in rows)
    (seen,) = late.tracklets()
    assert (seen.start + late.offset, seen.end + late.offset) == pytest.approx((8.7, 20.8), abs=0.3)
    assert ("_avo_" in rows[1].source, [it.coverage > 0.9 for it in drama.presenters]) == (
        True,
        [True] * 2,
    )
    assert (teams.absences()[0].state, teams.absences()[0].end) == (
        State.CUT,
        pytest.approx(12, abs=0.3),
    )
    assert [edge for it in parts.gaps() for edge in (it.start, it.end)] == pytest.approx(
        [15, 20, 24, 50], abs=0.3
    )
    assert (streams.origin.stream, streams.coverage) == (1, pytest.approx(1))
    assert run("export", rows[0].video, "--out", tmp_path / "archive/ours.mp4")[0] == 0
    assert beep_time(tmp_path / "archive/ours.mp4") == pytest.approx(10, abs=0.06)
    os.utime(tmp_path / "archive/ours.mp4", (LONG_AGO, LONG_AGO))
    assert "0 queued" in run("nightly", tmp_path / "archive")[1]


@pytest.mark.usefixtures("scripted")
def test_a_click_on_nobody_that_reaches_a_worker_is_set_aside(run, archive, tmp_path):
    run("process", record(tmp_path / "a.mp4"))
    with Library() as library:
        Review(library.lecture("a.mp4")).point_out(1, 640, 9)
        assert run("retry", "a.mp4")[0] == 0
        (said,) = Review(library.lecture("a.mp4")).corrections()
        assert (said.fault, jobs(archive)["a.mp4"].cause) == ("nobody was found", None)
