"""The quick forms of the scheduled night and of the fault run, on real servers."""

import pytest

from tests.flows.cluster import Cluster
from tests.flows.lectures import SCRIPTED, script, steps_taken
from tests.flows.scenarios import IMPATIENT, faulty_night, scheduled_night, small_disk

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


def test_every_job_ends_done_whatever_is_killed_stopped_or_full(tmp_path):
    recordings = {
        f"{name}.mp4": script(name, tmp_path / "journal", "ffsrf" * 4, pause=0.25).encode()
        for name in "abc"
    }
    with small_disk() as disk, Cluster(SCRIPTED | IMPATIENT, disk) as cluster:
        struck = faulty_night(cluster, recordings, 3, seed=1, longest_pause=2, patience=PATIENCE)
    assert struck["attempts"] > len(recordings) * struck["rounds"]
