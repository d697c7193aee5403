"""The quick forms of the scheduled night and of the fault run, on real servers."""

import pytest

from tests.flows.cluster import SOURCE, Cluster
from tests.flows.lectures import SCRIPTED, alive, script, steps_taken, wait_for
from tests.flows.scenarios import (
    IMPATIENT,
    closed_nights,
    faulty_night,
    scheduled_night,
    small_disk,
)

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
