"""The process of `launch.start_working`. One works at a time, and at most one more waits."""

from contextlib import suppress

from filelock import FileLock, Timeout

from lectrack.flows.commands import work_on
from lectrack.flows.forgetting import forget_deleted
from lectrack.jobs.context import WorkerContext
from lectrack.jobs.queue import JobQueue
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive

with Archive(load_settings()) as opened, suppress(Timeout):
    forget_deleted(opened)
    working = FileLock(opened.home / "working.lock")
    with FileLock(opened.home / "waiting.lock", blocking=False):
        working.acquire()
    if JobQueue(opened).unfinished():
        work_on(WorkerContext(opened), unless_pool=True)
