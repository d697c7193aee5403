"""Whole nights on a cluster, each checking its own outcome. Tests play them with scripted
recordings; benchmarks/archive.py and benchmarks/faults.py play them with the real tracker.
"""

import errno
import os
import random
import signal
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlmodel import select

from lectrack.jobs.queue import JobQueue
from lectrack.storage.results import read_trajectory
from lectrack.storage.tables import Night
from tests.flows.cluster import SOURCE
from tests.flows.lectures import assert_consistent, events, jobs, wait_for

NIGHT_SECONDS = 3600
OUTAGE_SECONDS = 12
"""Longer than the leases of a fault run."""
IMPATIENT = {"LECTRACK_LEASE_SECONDS": "8", "LECTRACK_BACKOFF_SECONDS": "1"}


def generated(folder, count, seconds):
    """The names and contents of some real videos."""
    from lectrack.demo.lecture import make_lecture

    made = [make_lecture(folder / f"{n}.mp4", seconds=seconds, seed=n) for n in range(count)]
    return {lecture.video.name: lecture.video.read_bytes() for lecture in made}


def closed_nights(cluster):
    with cluster.archive.catalog.read() as session:
        return session.exec(select(Night).where(Night.finished_at.is_not(None))).all()


def scheduled_night(cluster, good, broken, patience=NIGHT_SECONDS):
    """The schedule fires before any worker is up, so the night is also one that was missed."""
    for name, data in (good | broken).items():
        cluster.upload(name, data)
    soon = datetime.now(UTC)
    while soon < datetime.now(UTC) + timedelta(seconds=10):
        soon = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0)
        cron = f"{soon.minute} {soon.hour} * * *"
        cluster.run("schedule", SOURCE, "--cron", cron, "--timezone", "UTC")
    wait_for(lambda: datetime.now(UTC) > soon)
    for name in ("one", "two"):
        cluster.start_worker(name)
    (night,) = wait_for(lambda: closed_nights(cluster), patience)
    after = jobs(cluster.archive)
    assert (night.done, night.failed, night.problems) == (len(good), len(broken), [])
    assert {name for name, job in after.items() if job.state == "done"} == set(good)
    assert all(job.attempts == 1 for job in after.values())
    assert all(after[name].cause.startswith(f"{SOURCE}/{name}: ") for name in broken)
    (artifact,) = wait_for(lambda: [a for a in cluster.prefect.read_artifacts() if a.key])
    assert all(name.removesuffix(".mp4") in artifact.data for name in broken)

    cluster.start_night()
    second = max(wait_for(lambda: (n := closed_nights(cluster))[1:] and n), key=lambda n: n.id)
    assert (second.found, second.queued, second.done, second.failed) == (len(after), 0, 0, 0)
    assert jobs(cluster.archive) == after
    assert_consistent(cluster.archive)
    assert cluster.leaked_secrets() == []
    return night, after


def faulty_night(cluster, recordings, kills, seed, longest_pause, patience=NIGHT_SECONDS):
    """Process the recordings undisturbed, then again and again until every fault has struck."""
    for name, data in recordings.items():
        cluster.upload(name, data)
    cluster.run("schedule", SOURCE, "--cron", "0 0 29 2 *")
    for name in ("one", "two"):
        cluster.start_worker(name)
    cluster.start_night()
    wait_for(lambda: closed_nights(cluster), patience)
    archive, undisturbed = cluster.archive, _outcome(cluster.archive)
    assert undisturbed[0], "there should be absences to compare"

    chance, struck = random.Random(seed), Counter()
    faults = [chance.choice([_kill_machine, _kill_flow_run]) for _ in range(kills)]
    faults += [_stop_store, _stop_database, *[_fill_disk] * os.path.ismount(cluster.disk)]
    chance.shuffle(faults)
    while faults:
        for job in jobs(archive).values():
            JobQueue(archive).retry(job.video_id)
        while faults and JobQueue(archive).unfinished():
            wait_for(lambda: _busy(cluster) or not JobQueue(archive).unfinished(), patience)
            time.sleep(chance.uniform(0, longest_pause))
            if busy := _busy(cluster):
                (fault := faults.pop())(cluster, chance.choice(busy))
                struck[fault.__name__.strip("_")] += 1
        wait_for(lambda: not JobQueue(archive).unfinished(), patience)
        assert {job.state for job in jobs(archive).values()} == {"done"}, jobs(archive)
        assert _outcome(archive) == undisturbed
        struck["rounds"] += 1
        struck["attempts"] += sum(job.attempts for job in jobs(archive).values())
    cluster.start_night()  # It sweeps up after a worker that was killed on its last step.
    wait_for(lambda: closed_nights(cluster)[1:], patience)
    assert_consistent(archive)
    assert cluster.leaked_secrets() == []
    return dict(struck)


@contextmanager
def small_disk():
    """A file system that can be filled, or else, where mounting is not allowed, a plain folder."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=1g,mode=755", "tmpfs", folder]
        mounted = subprocess.run(mount, capture_output=True).returncode == 0
        Path(folder).chmod(0o755)
        try:
            yield Path(folder)
        finally:
            if mounted:
                subprocess.run(["umount", "--lazy", folder], check=True)


def _outcome(archive):
    tracks = {name: read_trajectory(archive, job.video_id) for name, job in jobs(archive).items()}
    return events(archive), {name: track.xywh.tobytes() for name, track in tracks.items()}


def _busy(cluster):
    """The live processes that hold a job."""
    pids = [int(job.worker.rpartition(":")[2]) for job in JobQueue(cluster.archive).running()]
    return sorted(filter(cluster.worker_of, pids))


def _kill_machine(cluster, pid):
    name = cluster.worker_of(pid)
    cluster.kill_worker(name)
    cluster.start_worker(name)


def _kill_flow_run(cluster, pid):
    os.kill(pid, signal.SIGKILL)


def _stop_store(cluster, pid):
    cluster.store.stop(signal.SIGKILL)
    time.sleep(OUTAGE_SECONDS)
    cluster.store.start()


def _stop_database(cluster, pid):
    cluster.database.stop(signal.SIGQUIT)
    time.sleep(OUTAGE_SECONDS)
    cluster.database.start()


def _fill_disk(cluster, pid):
    with tempfile.TemporaryFile(dir=cluster.disk, buffering=0) as filler:
        until = time.monotonic() + OUTAGE_SECONDS
        while time.monotonic() < until:
            try:
                filler.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
                time.sleep(0.05)
    cluster.database.stop(signal.SIGQUIT)  # It shuts itself down if its log could not be written.
    cluster.database.start()
