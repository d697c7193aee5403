"""Running an archive, measured: `python -m benchmarks.archive NAME`.

NAME is `scan`, `packages`, `overhead VIDEO`, `clips VIDEO` or `night`.
"""

import json
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import UUID

import psutil

from lectrack.flows.commands import queue_sources
from lectrack.flows.connection import connected
from lectrack.ingest import recordings
from lectrack.jobs.attempt import Attempt
from lectrack.jobs.context import WorkerContext
from lectrack.jobs.isolation import IsolatedTracker
from lectrack.jobs.queue import end
from lectrack.jobs.requests import Request
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Job, JobState, utc_now
from tests.flows.lectures import lectrack, record
from tests.ingest.packages import package

KNOWN = 10_000
PATTERN = "{course}/{room}/{date}_{time}"


def scan(folder: Path) -> None:
    """`lectrack nightly` and `lectrack jobs` when every one of 10,000 recordings is done."""
    root, manifest = folder / "recordings", folder / "manifest.csv"
    names = [
        f"course{n // 25}/room{n // 25 % 40}/2024-03-{n % 25 + 1:02}_0915.mp4" for n in range(KNOWN)
    ]
    for name in names:
        record(root / name, name)
    manifest.write_text("file;teacher\n" + "".join(f"{n};teacher {n[6:8]}\n" for n in names))
    _all_done(root, manifest=manifest, path_pattern=PATTERN)
    nightly = ["nightly", root, "--manifest", manifest, "--path-pattern", PATTERN]
    _time(*[nightly] * 4, *[["jobs"], ["jobs", "--json"]] * 2)


def packages(folder: Path) -> None:
    """`lectrack nightly` when every one of 10,000 Opencast packages is done."""
    for n in range(KNOWN):
        tracks = {
            "camera.mp4": ("presenter/source", f"camera {n}"),
            "slides.mp4": ("presentation/source", f"slides {n}"),
        }
        package(folder / "archive" / "mh_default_org" / str(UUID(int=n)) / "0", tracks)
    _all_done(folder / "archive")
    _time(*[["nightly", folder / "archive"]] * 3)


def _all_done(root: Path, **settings: object) -> None:
    with Archive(load_settings(**settings)) as archive:
        started = time.perf_counter()
        video_ids = queue_sources(archive, [str(root)], Request()).waiting
        print(f"taking {len(video_ids)} tiny lectures in: {time.perf_counter() - started:.1f} s")
        with archive.catalog.write() as session:
            for video_id in video_ids:
                end(session.get_one(Job, video_id), JobState.DONE, utc_now())


def _time(*commands: list) -> None:
    for command in commands:
        before, started = os.times(), time.perf_counter()
        done = lectrack(*command)
        wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
        first_line = (done.stdout + done.stderr).splitlines()[0][:60]
        print(f"{command[0]:8}{wall:5.2f} s, {cpu:5.2f} s of CPU: {first_line}")


def clips(folder: Path, video: str) -> None:
    """`overhead` on 100 files, each the video with a few bytes of its own at the end."""
    (root := folder / "clips").mkdir()
    for n in range(100):
        (root / f"{n}.mp4").write_bytes(Path(video).read_bytes() + b"\0\0\0\x0cfree%4d" % n)
    overhead(folder, str(root))


def overhead(folder: Path, video: str) -> None:
    """What `process` spends on anything but tracking, once Prefect has started."""
    spent: Counter[str] = Counter()
    calls: Counter[str] = Counter()

    def timed(owner: object, name: str, label: str) -> None:
        function = getattr(owner, name)

        def call(*arguments: object) -> Any:
            started = time.perf_counter()
            try:
                return function(*arguments)
            finally:
                spent[label] += time.perf_counter() - started
                calls[label] += 1

        setattr(owner, name, call)

    timed(IsolatedTracker, "open", "tracking")
    timed(IsolatedTracker, "run_step", "tracking")
    timed(IsolatedTracker, "survey", "class time")
    timed(IsolatedTracker, "register", "registering")
    timed(recordings, "examine", "hashing")
    timed(Attempt, "save_checkpoint", "checkpoints")
    timed(Attempt, "publish", "publishing")
    with Archive(load_settings()) as archive, connected(archive.settings):
        from lectrack.flows.queue import work

        around = {"flow": psutil.Process(), "server": psutil.Process().children()[0]}
        before = {name: sum(process.cpu_times()[:2]) for name, process in around.items()}
        started = time.perf_counter()
        work(WorkerContext(archive, queue_sources(archive, [video], Request()).waiting))
        spent["Prefect"] = time.perf_counter() - started - spent.total()
        cpu = {name: sum(p.cpu_times()[:2]) - before[name] for name, p in around.items()}
        cpu["tracking"] = os.times().children_user + os.times().children_system
        stored = sum(len(archive.store.get(key)) for key in archive.store.keys("videos"))
    print(*lectrack("jobs").stdout.splitlines()[:3], sep="\n")
    for label, seconds in spent.items():
        print(f"{label:12}{seconds:7.1f} s{seconds / spent['tracking']:8.1%}{calls[label]:5} calls")
    print("CPU:", ", ".join(f"{name} {seconds:.1f} s" for name, seconds in cpu.items()))
    print(f"stored: {stored / 1e6:.2f} MB")


def night(folder: Path) -> None:
    """A scheduled run over 20 recordings on real servers, with the real tracker."""
    from tests.flows.cluster import Cluster
    from tests.flows.scenarios import generated, scheduled_night

    good = generated(folder, 17, seconds=8)
    whole = next(iter(good.values()))
    broken = {"empty.mp4": b"", "login.mp4": b"<html>Sign in</html>", "stub.mp4": whole[:200]}
    with Cluster() as cluster:
        summary, after = scheduled_night(cluster, good, broken)
    print(f"{summary.done} done, {summary.failed} failed, and a second run did nothing")
    print("jobs by worker:", sorted(Counter(job.worker for job in after.values()).values()))
    print(json.dumps({name: after[name].cause for name in broken}, indent=2))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LECTRACK_HOME=f"{scratch}/home", DO_NOT_TRACK="1")
        measures: dict[str, Callable[..., None]] = {
            "scan": scan,
            "packages": packages,
            "clips": clips,
            "overhead": overhead,
            "night": night,
        }
        measures[sys.argv[1]](Path(scratch), *sys.argv[2:])
