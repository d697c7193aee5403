"""The process of `launch.start_working`. One works at a time, and at most one more waits."""

from contextlib import suppress

from filelock import FileLock, Timeout

from lectrack.flows.commands import connected
from lectrack.flows.workplace import Workplace
from lectrack.settings import load_settings
from lectrack.storage.archive import Archive


def work_or_call(archive: Archive) -> None:
    with connected(archive.settings):
        from lectrack.flows.queue import work
        from lectrack.tasks.orchestration import call_workers

        if not call_workers(archive.settings.work_pool, archive.jobs.unfinished()):
            with Workplace(archive).entered():
                work()


with Archive(load_settings()) as opened, suppress(Timeout):
    working = FileLock(opened.home / "working.lock")
    with FileLock(opened.home / "waiting.lock", blocking=False):
        working.acquire()
    if opened.jobs.unfinished():
        work_or_call(opened)
