"""Working the queue off: take a job, run its video's flow, and settle how it ended."""

import logging
import time
from contextlib import suppress

from prefect import flow, tags

from lectrack.flows.forgetting import forget_deleted
from lectrack.flows.launch import check_temporary_server, has_temporary_server
from lectrack.flows.video import process_video
from lectrack.jobs.attempt import Attempt
from lectrack.jobs.context import WorkerContext, worker_context
from lectrack.jobs.deleting import clear_up_after
from lectrack.jobs.failures import settle
from lectrack.jobs.isolation import IsolatedTracker
from lectrack.jobs.nights import close_night
from lectrack.jobs.queue import JobQueue
from lectrack.storage.errors import LeaseLost, Unavailable
from lectrack.storage.tables import Job
from lectrack.tasks import orchestration
from lectrack.tasks.nightly import summarise

POLL_SECONDS = 1.0
"""How often an idle worker looks at the queue."""
LONGEST_PAUSE_SECONDS = 60
OUTAGE_SECONDS = 3600
"""How long a worker waits for a service to come back before it gives up."""


log = logging.getLogger(__name__)


@flow(name=orchestration.WORK_FLOW, persist_result=False, validate_parameters=False)
def work(context: WorkerContext | None = None) -> None:
    """Take jobs until none is left. Any number of these run side by side."""
    with worker_context(context) as context:
        work_off(context)


def work_off(context: WorkerContext) -> None:
    """It stays while others are busy, to take over the job of one that dies."""
    archive, queue = context.archive, JobQueue(context.archive)
    tracker = IsolatedTracker(archive.settings.stall_seconds)
    waited = 0.0
    try:
        while True:
            try:
                if waited:  # Take no job that would only fail in its turn.
                    archive.check()
                    orchestration.check_server()
                if job := queue.claim_here(context.only):
                    _attempt(context, tracker, job)
                elif queue.unfinished(context.only):
                    time.sleep(POLL_SECONDS)
                else:
                    archive.sweep()
                    forget_deleted(archive)
                    if night := close_night(archive):
                        summarise(night)
                    return
                waited = 0.0
            except Unavailable as error:
                check_temporary_server()
                if waited > OUTAGE_SECONDS:
                    raise
                pause = min(POLL_SECONDS + waited / 2, LONGEST_PAUSE_SECONDS)
                log.warning(news := f"{error}; trying again in {pause:.0f} s")
                context.warn(news)
                time.sleep(pause)
                waited += pause
    finally:
        tracker.stop()


def _attempt(context: WorkerContext, tracker: IsolatedTracker, job: Job) -> None:
    archive = context.archive
    try:
        attempt = Attempt(archive, tracker, job)
        if not attempt.may_go_on():
            return
    except LeaseLost:
        return
    with suppress(LeaseLost):
        log.info("%s: started", attempt)
        with context.watch(attempt.video) as progress, attempt.held(progress):
            try:
                if job.attempts > 1:
                    orchestration.mark_crashed(job.video_id)
                if context.only is None and (due := JobQueue(archive).due()):
                    orchestration.call_workers(archive.settings.work_pool, due)
                with tags(orchestration.video_tag(job.video_id)):
                    process_video(job.video_id, attempt.video.name, attempt)
                log.info("%s: done", attempt)
            except BaseException as error:
                settle(attempt, error)
    archive.tidy(job.video_id)
    clear_up_after(archive, attempt.video)
    if has_temporary_server():
        orchestration.prune_runs()
