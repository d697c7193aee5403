"""The quick forms of the scheduled night and of the fault run, on real servers."""

import pytest

from lectrack.queries import Library
from tests.flows.cluster import SOURCE, Cluster
from tests.flows.lectures import SCRIPTED, alive, jobs, script, steps_taken, wait_for
from tests.flows.scenarios import (
    IMPATIENT,
    closed_nights,
    faulty_night,
    scheduled_night,
    small_disk,
)
from tests.web.clients import signed_in

pytestmark = [pytest.mark.services, pytest.mark.slow]

PATIENCE = 600


def test_a_schedule_fires_by_itself_and_two_workers_do_each_recording_once(tmp_path):
    names = [f"good{number}" for number in range(17)]
    good = {f"{name}.mp4": script(name, tmp_path / "journal", pause=0.2).encode() for name in names}
    broken = {"empty.mp4": b"", "login.mp4": b"<html>", "noise.mp4": b"noise"}
    with Cluster(SCRIPTED) as cluster:
        _, jobs = scheduled_night(cluster, good, broken, PATIENCE)
    steps = steps_taken(tmp_path)
    assert sorted(step[:2] for step in steps) == sorted((n, i) for n in names for i in range(6))
    assert len({pid for *_, pid in steps}) == len({job.worker for job in jobs.values()}) <= 2


def test_a_worker_that_is_told_to_stop_leaves_its_job_to_the_next(tmp_path):
    with Cluster(SCRIPTED | IMPATIENT) as cluster:
        cluster.upload("a.mp4", script("a", tmp_path / "journal", faults={3: "hang once"}).encode())
        cluster.run("schedule", SOURCE, "--cron", "0 0 29 2 *")
        cluster.start_worker("one")
        cluster.start_night()
        wait_for(lambda: len(steps_taken(tmp_path)) == 4, PATIENCE)
        worker = cluster.workers["one"]
        children = worker.children(recursive=True)
        worker.terminate()
        assert worker.wait(120) == 0
        wait_for(lambda: not any(map(alive, children)))
        cluster.start_worker("two")
        (night,) = wait_for(lambda: closed_nights(cluster), PATIENCE)
    assert night.done == 1
    assert [step for _, step, _ in steps_taken(tmp_path)] == [0, 1, 2, 3, 3, 4, 5]


def test_every_job_ends_done_whatever_is_killed_stopped_or_full(tmp_path):
    recordings = {
        f"{name}.mp4": script(name, tmp_path / "journal", "ffsrf" * 4, pause=0.25).encode()
        for name in "abc"
    }
    with small_disk() as disk, Cluster(SCRIPTED | IMPATIENT, disk) as cluster:
        struck = faulty_night(cluster, recordings, 3, seed=1, longest_pause=2, patience=PATIENCE)
    assert struck["attempts"] > len(recordings) * struck["rounds"]


def test_the_dashboard_has_a_correction_and_a_retry_done_by_the_pool(tmp_path):
    with Cluster(SCRIPTED) as cluster:
        cluster.upload("a.mp4", script("a", tmp_path / "journal").encode())
        cluster.run("schedule", SOURCE, "--cron", "0 0 29 2 *")
        cluster.start_worker("one")
        cluster.start_night()
        wait_for(lambda: closed_nights(cluster), PATIENCE)
        with Library(cluster.archive.settings) as library, signed_in(library) as client:
            video_id = library.lecture("a.mp4").video.id
            for action, body in {"sightings": {"time": 1, "x": 300, "y": 9}, "retry": None}.items():
                client.post(f"/api/videos/{video_id}/{action}", json=body).raise_for_status()
                wait_for(lambda: jobs(library.archive)["a.mp4"].state == "done", PATIENCE)
            assert library.lecture("a.mp4").track.box(0).x == 300
        runs = cluster.prefect.read_flow_runs()
    by_pool = {run.id for run in runs if run.work_pool_name}
    lectures = [run for run in runs if run.name == "a.mp4"]
    assert len(lectures) == 3 and len(by_pool) >= 2
    assert all(run.id in by_pool or run.parent_task_run_id for run in runs)
