"""Nights on which something goes wrong: nothing is lost, and nothing is hidden."""

import os
import re
import shutil
from datetime import datetime

import pytest
from sqlmodel import select

from infra.services import free_port
from lectrack.jobs.attempt import Attempt
from lectrack.jobs.discovery import begin_night
from lectrack.jobs.notification import notify
from lectrack.models.loading import model_versions
from lectrack.models.trsm import SHIPPED_TRSM
from lectrack.queries import Library
from lectrack.queries.review import Review
from lectrack.settings import load_settings
from lectrack.storage.results import read_result
from lectrack.storage.tables import Run
from tests.flows.lectures import assert_consistent, jobs, record, script, steps_taken

pytestmark = pytest.mark.usefixtures("prefect", "scripted")

PATTERN = ["--path-pattern", "{course}/{room}/{date}_{time}"]


def test_a_folder_that_is_renamed_under_a_job_costs_no_lecture(run, archive, tmp_path):
    root = tmp_path / "archive"
    record(root / "cs" / "a.mp4", script("a", tmp_path / "journal", "f", faults={1: "move once"}))
    status, _, err = run("nightly", root)
    assert (status, "no longer there; the next night that finds it" in err) == (1, True)
    assert run("nightly", root)[:2] == (
        0,
        "a.mp4: done\nLectures: 1 found, 1 queued, 1 done, 0 failed\n",
    )


def test_a_bug_or_a_lack_of_memory_is_logged_and_tried_again(run, archive, tmp_path):
    for name in ("bug", "kill", "crash"):
        record(tmp_path / f"{name}.mp4", faults={0: name})
    assert "3 queued, 0 done, 3 failed" in run("nightly", tmp_path)[1]
    assert begin_night(archive, [str(tmp_path)], archive.settings).queued == 2
    assert jobs(archive)["crash.mp4"].state == "failed"
    log, video_id = (archive.home / "lectrack.log").read_text(), archive.find("bug.mp4").id
    assert re.search(rf"^\d{{4}}-\S+ ERROR \[\d+\] video={video_id} run=\w+ .*Traceback", log, re.M)
    assert 'raise IndexError("off the end")' in log
    assert "Segmentation fault" in log


def test_a_machine_that_crashes_on_any_picture_fails_no_job(run, archive, tmp_path, monkeypatch):
    record(tmp_path / "a.mp4", faults={0: "crash"})
    monkeypatch.setenv("LECTRACK_DEVICE", "cuda:9")
    status, _, err = run("nightly", tmp_path)
    assert (status, "on a blank picture" in err, jobs(archive)["a.mp4"].state) == (
        1,
        True,
        "queued",
    )


def test_the_night_after_a_killed_one_tells_of_both(run, archive, tmp_path, notifications):
    record(tmp_path / "a.mp4", "<html>")
    begin_night(archive, [str(tmp_path)], archive.settings)
    record(tmp_path / "b.mp4", "<html> too")
    status, out, err = run("nightly", tmp_path)
    assert (status, "0 done, 2 failed" in out, err.count("not a video")) == (1, True, 2)
    assert [it["message"].count("not a video") for it in notifications] == [2]


def test_a_source_that_is_not_mounted_is_told_beside_one_that_is(run, tmp_path):
    record(tmp_path / "a" / "a.mp4", plan="f")
    for empty in ("mount", "share"):
        (tmp_path / empty).mkdir()
    (tmp_path / "a" / "CS 1.2").symlink_to(tmp_path / "gone")
    (tmp_path / "a" / "Drama").symlink_to(tmp_path / "share")
    status, out, err = run("nightly", tmp_path / "a", tmp_path / "mount")
    assert (status, "1 done" in out, err.count("\n")) == (1, True, 3)
    assert all(it in err for it in ("CS 1.2: links to", "Drama: links to", "mount; check"))


@pytest.mark.parametrize("command", ["nightly", "process"])
def test_a_lost_track_is_made_again_and_breaks_no_report(run, archive, tmp_path, command):
    for name in "abc":
        record(tmp_path / f"{name}.mp4", plan="f")
    run("nightly", tmp_path)
    with Library() as library:
        lectures = [library.lecture(f"{name}.mp4") for name in "abc"]
        for lecture in lectures:
            Review(lecture).confirm(0, 5)
    os.truncate(archive.home / "store" / lectures[0].run.track_key, 100)
    archive.store.remove(lectures[1].run.track_key)
    if command == "process":
        status, out, _ = run("report", "accuracy")
        assert (status, "c.mp4" in out) == (0, True)
    assert run(command, tmp_path)[2].count("was lost") == (2 if command == "nightly" else 0)
    again = [read_result(archive, it.video.id)[0].id != it.run.id for it in lectures]
    assert again == [True, True, False]
    assert_consistent(archive)


def test_other_weights_at_the_same_path_are_new_settings(run, archive, tmp_path, monkeypatch):
    weights = shutil.copy(SHIPPED_TRSM, tmp_path / "trsm.safetensors")
    monkeypatch.setenv("LECTRACK_TRSM_WEIGHTS", str(weights))
    run("process", video := record(tmp_path / "a.mp4", plan="f"))
    with archive.catalog.write() as session:
        session.exec(select(Run)).one().versions = model_versions(load_settings())
    assert "done already" in run("process", video)[1]
    weights.write_bytes(b"other")
    assert "done already" not in run("process", video)[1]


@pytest.mark.parametrize("command", ["retry", "process"])
def test_a_good_copy_takes_the_place_and_details_of_a_broken_one(run, archive, tmp_path, command):
    video = record(tmp_path / "CS" / "Hall" / "2024-02-13_0915.mp4", "<html>")
    assert f"{video} (CS, Hall): not a video; put a good" in run("nightly", tmp_path, *PATTERN)[2]
    record(video, plan="f")
    assert run(command, video)[0] == 0
    good = archive.find(video.name)
    assert (good.course, good.room, good.recorded_at) == (
        "CS",
        "Hall",
        datetime(2024, 2, 13, 9, 15),
    )
    assert [job.state for job in jobs(archive).values()] == ["done"]


def test_one_undecided_row_stops_nothing(run, archive, tmp_path):
    for name in "ab":
        record(tmp_path / f"{name}.mp4", plan="f")
    (manifest := tmp_path / "m.csv").write_text(
        "file,course,date,time\na,CS,2024-02-13,TBA\nb,CS,2024-02-13,14:00-16:00\nc,CS,TBA,\n"
    )
    status, out, err = run("nightly", tmp_path, "--manifest", manifest)
    assert (status, "2 done" in out, err.count("\n"), "line 2" in err) == (1, True, 1, True)
    assert (archive.find("a.mp4").course, archive.find("a.mp4").dated) == ("CS", False)
    assert archive.find("b.mp4").recorded_at == datetime(2024, 2, 13, 14)


def test_a_catalog_that_is_down_is_notified(run, tmp_path, notifications, monkeypatch):
    monkeypatch.setenv("LECTRACK_DATABASE_URL", f"postgresql://me@127.0.0.1:{free_port()}/x")
    assert run("nightly", tmp_path)[0] == 1
    assert "cannot use the catalog" in notifications.pop()["message"]


def test_a_long_notification_goes_in_parts_that_the_service_takes(notifications, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 2000)
    lines = [f"{number}.mp4: {'broken ' * 20}" for number in range(50)]
    notify(load_settings(), "A bad night", lines)
    parts = [it["message"] for it in notifications]
    assert max(map(len, parts)) <= 2000
    assert "".join(parts).count(".mp4") == 50


def test_checkpoint_bytes_grow_with_the_length(run, tmp_path, monkeypatch):
    sizes, save = [], Attempt.save_checkpoint

    def measured(attempt):
        sizes.append(len(attempt.tracker.checkpoint()))
        save(attempt)

    monkeypatch.setattr(Attempt, "save_checkpoint", measured)
    assert run("process", record(tmp_path / "a.mp4", plan="f" * 120))[0] == 0
    assert sum(sizes) < 13 * sizes[-1]


def test_the_temporary_server_keeps_only_the_latest_runs(run, prefect, tmp_path, monkeypatch):
    monkeypatch.setattr("lectrack.tasks.orchestration.KEPT_RUNS", 2)
    for name in "abcd":
        record(tmp_path / f"{name}.mp4", plan="f")
    assert run("process", tmp_path)[0] == 0
    assert len(steps_taken(tmp_path)) == 12
    assert sorted(it.name for it in prefect.read_flow_runs() if it.tags) == ["c.mp4", "d.mp4"]


def test_no_flow_run_records_what_holds_the_secrets(run, prefect, tmp_path):
    assert run("nightly", record(tmp_path / "a.mp4", plan="f"))[0] == 0
    recorded = {
        str(it.parameters.get(name))
        for it in prefect.read_flow_runs()
        for name in ("attempt", "context")
    }
    assert recorded == {"<Attempt>", "<WorkerContext>", "None"}
