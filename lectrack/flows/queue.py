"""Working the queue off: take a job, run its video's flow, and deal with how it ended."""

import os
import socket
import time
from contextlib import suppress

import httpx
import psutil
from prefect import flow, get_run_logger, tags

from lectrack.errors import InputError, LectrackError, ModelError, VideoError
from lectrack.flows.video import current_attempt, process_video
from lectrack.flows.workplace import Workplace, workplace
from lectrack.storage.archive import Archive
from lectrack.storage.errors import FileGone, LeaseLost, Unavailable
from lectrack.storage.jobs import Lease
from lectrack.storage.tables import Job
from lectrack.tasks import orchestration
from lectrack.tasks.attempt import Attempt
from lectrack.tasks.isolation import IsolatedTracker
from lectrack.tasks.nightly import report_nights

POLL_SECONDS = 1.0
"""How often an idle worker looks at the queue."""
LONGEST_PAUSE_SECONDS = 60
OUTAGE_SECONDS = 3600
"""How long a worker waits for a service to come back before it gives up."""


@flow(name=orchestration.WORK_FLOW, persist_result=False)
def work() -> None:
    """Take jobs until none is left. Any number of these run side by side."""
    with workplace() as place:
        work_off(place)


def work_off(place: Workplace) -> None:
    """It stays while others are busy, to take over the job of one that dies."""
    archive = place.archive
    tracker = IsolatedTracker(archive.settings.stall_seconds)
    waited = 0.0
    try:
        while True:
            try:
                if waited:  # Take no job that would only fail in its turn.
                    archive.check()
                    orchestration.check_server()
                if job := _claim(place):
                    _attempt(place, tracker, job)
                elif archive.jobs.unfinished(place.only):
                    time.sleep(POLL_SECONDS)
                else:
                    archive.sweep()
                    report_nights(archive)
                    return
                waited = 0.0
            except Unavailable as error:
                if waited > OUTAGE_SECONDS:
                    raise
                pause = min(POLL_SECONDS + waited / 2, LONGEST_PAUSE_SECONDS)
                get_run_logger().warning(news := f"{error}; trying again in {pause:.0f} s")
                place.warn(news)
                time.sleep(pause)
                waited += pause
    finally:
        tracker.stop()


def _claim(place: Workplace) -> Job | None:
    jobs, host = place.archive.jobs, socket.gethostname()
    for job in jobs.running():
        its_host, _, pid = str(job.worker).rpartition(":")
        if its_host == host and not psutil.pid_exists(int(pid)):
            with suppress(LeaseLost):
                jobs.expire(Lease(job.video_id, str(job.lease)))
    return jobs.claim(f"{host}:{os.getpid()}", place.only)


def _attempt(place: Workplace, tracker: IsolatedTracker, job: Job) -> None:
    archive = place.archive
    with suppress(LeaseLost):
        attempt = Attempt(archive, tracker, job)
        current_attempt.set(attempt)
        with place.watch(attempt.video) as progress, attempt.held(progress):
            try:
                if job.attempts > 1:
                    orchestration.mark_crashed(job.video_id)
                if place.only is None and (due := archive.jobs.due()):
                    orchestration.call_workers(archive.settings.work_pool, due)
                with tags(orchestration.video_tag(job.video_id)):
                    process_video(job.video_id, attempt.video.name)
            except BaseException as error:
                _end_in_failure(archive, job, attempt.lease, error)
    archive.tidy(job.video_id)


def _end_in_failure(archive: Archive, job: Job, lease: Lease, error: BaseException) -> None:
    """Decide what a failure means for the job. One that concerns the worker is raised again."""
    cause = str(error) if isinstance(error, LectrackError | OSError) else _unforeseen(error)
    match error:
        case LeaseLost():
            pass
        case InputError() if job.sighting and not isinstance(error, VideoError):
            archive.jobs.refuse(lease, cause, "sighting")
        case InputError():
            archive.jobs.fail(lease, cause, again=False)
        case ModelError() if job.detector:
            archive.jobs.refuse(lease, cause, "detector")
        case ModelError():  # This worker would fail every job in the queue.
            archive.jobs.release(lease, cause)
            raise error
        case FileGone():
            archive.jobs.fail(lease, cause, again=False, passing=True)
        case Unavailable() | OSError() | httpx.HTTPError():
            archive.jobs.fail(lease, cause, again=True, passing=True)
            raise Unavailable(cause) from error
        case Exception():
            archive.jobs.fail(lease, cause, again=True)
        case _:  # Told to stop.
            with suppress(LectrackError):
                archive.jobs.release(lease, "interrupted")
            raise error


def _unforeseen(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]
