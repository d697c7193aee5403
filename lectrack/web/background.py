"""What the server does between requests: redoing outdated figures, and getting jobs worked on."""

import logging
import subprocess
import threading

from lectrack.flows import launch
from lectrack.jobs.queue import JobQueue
from lectrack.queries.filter import Filter
from lectrack.queries.refresh import outdated, refresh
from lectrack.storage.archive import Archive
from lectrack.storage.home import LOG_NAME
from lectrack.storage.tables import utc_now

ROUND_SECONDS = 60

log = logging.getLogger(__name__)


class BackgroundJobs:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._rounds, daemon=True)
        self._workers: list[subprocess.Popen[bytes]] = []

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Work on jobs goes on: it is done by processes of its own."""
        self._stopping = True
        self._woken.set()
        self._thread.join()

    def wake(self) -> None:
        """Look for outdated figures now."""
        self._woken.set()

    def work(self) -> None:
        """See that the queue is worked off, by the pool's workers or else on this machine."""
        self._workers = [*self._running(), launch.start_working(self._archive.settings)]

    @property
    def stalled(self) -> bool:
        """A job could be taken now, and no worker is alive to take it."""
        jobs = JobQueue(self._archive)
        alive = self._running() or any(job.due_at > utc_now() for job in jobs.running())
        return not alive and jobs.due() > 0

    @property
    def trouble(self) -> str | None:
        """Why the work that was last started here has stopped, if it stopped badly."""
        if self._workers and self._workers[-1].poll():
            return f"Processing stopped with an error; see {self._archive.home / LOG_NAME}."
        return None

    def _running(self) -> list[subprocess.Popen[bytes]]:
        return [worker for worker in self._workers if worker.poll() is None]

    def _rounds(self) -> None:
        while not self._stopping:
            try:
                self._running()
                self._archive.prune()
                for video_id in outdated(self._archive, Filter().conditions()):
                    if not self._stopping:
                        refresh(self._archive, video_id)
            except Exception:
                log.exception("Upkeep failed, and will be tried again")
            self._woken.wait(ROUND_SECONDS)
            self._woken.clear()
