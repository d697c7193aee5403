"""The commands, through real Prefect flows, on scripted recordings."""

import json
import os

import pytest

from lectrack.jobs.failures import REPLACE
from lectrack.storage.errors import Unavailable
from lectrack.storage.objects import FolderStore
from lectrack.storage.results import read_result
from tests.flows.lectures import assert_consistent, events, jobs, record, steps_taken, wait_for

pytestmark = pytest.mark.usefixtures("prefect", "scripted")


def flow_runs(prefect, video_id):
    return [run for run in prefect.read_flow_runs() if f"video:{video_id}" in run.tags]


def test_each_branch_is_a_task_run_and_delete_takes_them_too(run, archive, prefect, tmp_path):
    video = record(tmp_path / "a.mp4")
    status, out, _ = run("process", video)
    assert status == 0
    assert "in view for 50%" in out
    assert events(archive) == {"a.mp4": [("out_of_view", 60, 180)]}
    assert_consistent(archive)
    video_id = archive.find("a.mp4").id
    (flow_run,) = flow_runs(prefect, video_id)

    def tasks():
        ours = [task for task in prefect.read_task_runs() if task.flow_run_id == flow_run.id]
        ours.sort(key=lambda task: task.expected_start_time)
        return [task.name.rpartition("-")[0] for task in ours if task.state.is_completed()]

    story = [
        "fetch",
        "decode",
        "boundary_search",
        "follow",
        "boundary_search",
        "re_identify",
        "follow",
    ]
    story += ["identify", "choose_presenters", "refine", "find_class_time"]
    wait_for(
        lambda: (
            [name for name in tasks() if name != "checkpoint"]
            == [*story, "register_camera", "persist"]
        ),
        60,
    )

    assert run("delete", "a.mp4")[0] == 0
    assert (jobs(archive), archive.store.keys("videos"), video.exists()) == ({}, [], True)
    assert flow_runs(prefect, video_id) == []


def test_the_number_of_presenters_stays_with_the_video(run, archive, tmp_path):
    video, runs = record(tmp_path / "a.mp4", plan="f"), []
    for options in ([], ["--presenters", "2"], [], ["--again"]):
        assert run("process", video, *options)[0] == 0
        runs.append(read_result(archive, archive.find("a.mp4").id))
    assert [(run.presenters, len(track.presenters)) for run, track in runs] == [
        (1, 1),
        (2, 2),
        (2, 2),
        (1, 1),
    ]
    assert runs[1][0].id == runs[2][0].id


def test_a_video_is_processed_again_only_when_the_request_is_new(run, archive, tmp_path):
    video = record(tmp_path / "a.mp4", plan="f")
    runs = []
    for options in (["--box", "1,2,3,4", "--at", "5"], [], ["--detector", "other"], ["--again"]):
        assert run("process", video, *options)[0] == 0
        runs.append(read_result(archive, archive.find("a.mp4").id))
    assert [runs[0][0].id == run.id for run, _ in runs] == [True, True, False, False]
    assert [track.box(0).w for _, track in runs] == [3, 3, 3, 40]
    assert runs[2][0].settings["detector"] == "other"
    assert_consistent(archive)

    (truth := tmp_path / "boxes.txt").write_text("102,50,40,120\n" * 60)
    status, out, _ = run("process", video, "--truth", truth)
    assert (status, "ET" in out, len(steps_taken(tmp_path))) == (0, True, 9)
    truth.write_text("100,50,40,120\n" * 6)
    status, _, err = run("process", video, "--truth", truth)
    assert (status, "does not fit" in err) == (1, True)


def test_a_bad_file_or_a_crash_costs_only_its_own_job(run, archive, tmp_path):
    record(tmp_path / "a-broken.mp4", "<html>")
    record(tmp_path / "b-crashes.mp4", faults={0: "crash"})
    record(tmp_path / "c-recovers.mp4", faults={3: "bug once"})
    record(tmp_path / "d-sound.mp4")
    status, _, err = run("process", tmp_path, tmp_path / "missing.mp4")
    assert status == 1
    assert "missing.mp4: No such file" in err
    assert "Traceback" not in err
    listed = json.loads(run("jobs", "--json")[1])
    assert [(job["video"], job["state"], job["attempts"], job["cause"]) for job in listed] == [
        ("a-broken.mp4", "failed", 1, f"{tmp_path}/a-broken.mp4: not a video; {REPLACE}"),
        ("b-crashes.mp4", "failed", 2, f"the decoder or tracker crashed (SIGSEGV); {REPLACE}"),
        ("c-recovers.mp4", "done", 2, None),
        ("d-sound.mp4", "done", 1, None),
    ]
    resumed = [step for name, step, _ in steps_taken(tmp_path) if name == "c-recovers"]
    assert resumed == [0, 1, 2, 3, 3, 4, 5]
    assert events(archive)["c-recovers.mp4"] == events(archive)["d-sound.mp4"]
    assert_consistent(archive)
    assert "crashed" in run("jobs", "--state", "failed")[1]
    assert "sound" not in run("jobs", "--state", "failed")[1]


def test_retry_takes_the_failed_jobs_with_the_settings_now_in_force(run, archive, tmp_path):
    video = record(tmp_path / "a.mp4", plan="f")
    status, _, err = run("process", video, "--detector", "missing")
    assert (status, err) == (
        1,
        f"lectrack: {video}: cannot get the model missing; retry without that detector\n",
    )
    assert run("retry")[0] == 0
    assert jobs(archive)["a.mp4"].state == "done"
    assert run("retry")[1] == "No job has failed.\n"


def test_a_box_that_is_refused_is_not_kept(run, archive, tmp_path):
    video = record(tmp_path / "a.mp4", plan="f")
    status, _, err = run("process", video, "--box", "9000,0,5,5")
    assert (status, f"{video}: the box is outside the frame; give another" in err) == (1, True)
    assert (jobs(archive)["a.mp4"].sighting, jobs(archive)["a.mp4"].transient_failure) == (
        None,
        True,
    )


def test_a_worker_without_its_model_fails_no_job(run, archive, tmp_path, monkeypatch):
    for name in "ab":
        record(tmp_path / f"{name}.mp4")
    monkeypatch.setenv("LECTRACK_DETECTOR", "missing")
    assert run("nightly", tmp_path) == (1, "", "lectrack: cannot get the model missing\n")
    assert {job.state for job in jobs(archive).values()} == {"queued"}


def test_a_store_that_is_briefly_down_costs_no_lecture(run, archive, tmp_path, monkeypatch):
    put, outage = FolderStore.put, [Unavailable("down")]

    def flaky(store, key, data):
        if key.endswith("parquet") and outage:
            raise outage.pop()
        put(store, key, data)

    monkeypatch.setattr(FolderStore, "put", flaky)
    assert run("process", record(tmp_path / "a.mp4", plan="f"))[0] == 0
    assert (outage, jobs(archive)["a.mp4"].state) == ([], "done")
    assert [step for _, step, _ in steps_taken(tmp_path)] == [0, 1, 2, 2]


def test_nights_take_what_is_new_and_tell_what_failed(
    run, archive, prefect, tmp_path, notifications
):
    folder = tmp_path / "archive"
    record(folder / "cs" / "a.mp4", plan="f")
    record(folder / "cs" / "[b](c).mp4", "<html>")
    os.utime(record(folder / "cs" / "uploading.mp4", plan="f"))
    status, out, err = run("nightly", folder, "--path-pattern", "{course}/*")
    assert status == 1
    assert "3 found, 2 queued, 1 done, 1 failed, 1 left as still being written" in out
    assert "[b](c).mp4 (cs): not a video" in err
    assert archive.find("a.mp4").course == "cs"
    assert "[b](c).mp4 (cs): not a video" in notifications.pop()["message"]
    assert any(r"\[b\]\(c\)" in str(artifact.data) for artifact in prefect.read_artifacts())

    (folder / "cs" / "a.mp4").rename(folder / "cs" / "renamed.mp4")
    assert run("nightly", folder)[:2] == (
        0,
        "Lectures: 3 found, 0 queued, 0 done, 0 failed, "
        "1 left as still being written (see quiet_seconds)\n",
    )

    copy = record(folder / "cs" / "again.mp4", "<html>")
    assert "again.mp4: the same content as" in run("nightly", folder)[2]
    assert notifications.pop()
    record(copy, plan="fff")

    record(folder / "cs" / "[b](c).mp4", plan="ff")
    record(folder / "cs" / "uploading.mp4", plan="f")
    assert "4 found, 3 queued, 3 done, 0 failed" in run("nightly", folder)[1]
    assert set(jobs(archive)) == {"renamed.mp4", "[b](c).mp4", "again.mp4", "uploading.mp4"}
    assert notifications == []
    assert_consistent(archive)


def test_a_night_that_cannot_begin_says_so(run, tmp_path, notifications):
    (manifest := tmp_path / "m.csv").write_text("file,datee\na,01/02/2024\n")
    status, _, err = run("nightly", tmp_path, "--manifest", manifest)
    assert (status, "datee" in err, "datee" in notifications.pop()["message"]) == (1, True, True)
    assert "there is no recording" in run("nightly", tmp_path)[2]


def test_a_schedule_holds_its_cron_zone_and_full_paths(run, prefect, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LECTRACK_S3_SECRET_KEY", "hush")
    for cron in ("0 1 * * *", "30 2 * * *"):
        assert run("schedule", "videos", "--cron", cron, "--timezone", "Asia/Tokyo")[0] == 0
    deployment = prefect.read_deployment_by_name("nightly/lectrack")
    (when,) = [entry.schedule for entry in deployment.schedules]
    assert (when.cron, when.timezone) == ("30 2 * * *", "Asia/Tokyo")
    assert deployment.parameters["sources"] == [str(tmp_path / "videos")]
    assert "hush" not in deployment.model_dump_json()
    assert "not a cron expression" in run("schedule", "videos", "--cron", "nightly")[2]
    assert "--timezone" in run("schedule", "videos", "--timezone", "Mars/Olympus")[2]
