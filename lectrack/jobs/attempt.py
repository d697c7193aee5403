"""One attempt at a job: its lease, its heartbeat and its tracking session."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lectrack.errors import VideoError
from lectrack.ingest import recordings
from lectrack.ingest.files import local_path, verify
from lectrack.jobs.isolation import IsolatedTracker, Position
from lectrack.jobs.publishing import Result, publish
from lectrack.jobs.queue import JobQueue, Lease
from lectrack.jobs.requests import settings_for
from lectrack.storage.archive import Archive
from lectrack.storage.errors import LeaseLost, MissingObject, Unavailable
from lectrack.storage.rooms import guidance_for
from lectrack.storage.tables import Job, Video
from lectrack.tracking.steps import Step, StepReport

CHECKPOINT_SECONDS = 55
CHECKPOINT_SHARE = 0.1
"""A checkpoint is due once this much video is unsaved, and this share of all that was scanned.

Each holds the whole scan, so only a spacing that grows keeps their sum in step with the length.
"""
HEARTBEAT_SECONDS = 5


class Attempt:
    """It has slots, so that Prefect cannot record what is in it: it knows the passwords."""

    __slots__ = (
        "_lost", "_position", "_saved_until", "_scanned_until", "_started",
        "archive", "guidance", "job", "lease", "progress", "settings", "tracker", "video",
    )  # fmt: skip

    def __init__(self, archive: Archive, tracker: IsolatedTracker, job: Job) -> None:
        self.archive, self.tracker, self.job = archive, tracker, job
        self._started = time.monotonic()
        self._position = Position(Step.SEARCH, job.progress)
        self._saved_until = self._scanned_until = 0.0
        self._lost: LeaseLost | None = None
        self.lease = Lease(job.video_id, str(job.lease))
        self.progress = job.progress
        self.settings = settings_for(archive.settings, job)
        with archive.catalog.read() as session:
            if (video := session.get(Video, job.video_id)) is None:
                raise LeaseLost("the video was deleted")
            self.video, self.guidance = video, guidance_for(session, video)

    def __str__(self) -> str:
        return f"video={self.lease.video_id} run={self.lease.token} attempt={self.job.attempts}"

    @property
    def next_step(self) -> Step | None:
        return self._position.next_step

    @property
    def checkpoint_is_due(self) -> bool:
        unsaved = self._scanned_until - self._saved_until
        return unsaved >= max(CHECKPOINT_SECONDS, CHECKPOINT_SHARE * self._scanned_until)

    @contextmanager
    def held(self, on_progress: Callable[[float], None]) -> Iterator[None]:
        """Keep the lease alive, and afterwards leave nothing of the video on this machine."""

        def note(share: float) -> None:
            self.progress = share
            on_progress(share)

        self.tracker.on_progress = note
        over = threading.Event()
        threading.Thread(target=self._beat, args=[over], daemon=True).start()
        try:
            yield
        finally:
            over.set()
            self.tracker.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def open(self) -> None:
        path = local_path(self.archive, self.video, self._folder)
        checkpoint = None
        if self.job.checkpoint_key:
            with suppress(MissingObject):
                checkpoint = self.archive.store.get(self.job.checkpoint_key)
        try:
            self._position = self.tracker.open(path, self.settings, self.guidance, checkpoint)
        except VideoError as error:  # Name the recording, not this machine's copy of it.
            raise VideoError(str(error).replace(str(path), str(self.video.uri))) from None
        self.progress = self._position.progress

    def run(self, step: Step) -> StepReport:
        if step is not self.next_step:
            raise RuntimeError(f"the flow asks for {step}, where {self.next_step} is due")
        if self._lost:
            raise self._lost
        report, self._position = self.tracker.run_step()
        self._scanned_until = report.end
        self.tracker.on_progress(self._position.progress)
        return report

    def save_checkpoint(self) -> None:
        key = self.lease.key("checkpoint")
        self.archive.store.put(key, self.tracker.checkpoint())
        JobQueue(self.archive).renew(self.lease, self.progress, key)
        self._saved_until = self._scanned_until

    def publish(self) -> None:
        trajectory, versions = self.tracker.result()
        damaged = bool(trajectory.partial or trajectory.gaps())
        # A file that was moved while it was open has been read all the same.
        if damaged or (self.video.uri and recordings.look_up(self.video.uri, self.settings)):
            verify(self.archive, self.video, reread=damaged)
        seconds = time.monotonic() - self._started
        result = Result(trajectory, self.settings, self.guidance, versions, seconds)
        publish(self.archive, self.lease, result)

    @property
    def _folder(self) -> Path:
        return self.archive.attempt_folder(self.lease.video_id, self.lease.token)

    def _beat(self, over: threading.Event) -> None:
        while not over.wait(min(HEARTBEAT_SECONDS, self.settings.lease_seconds / 4)):
            try:
                JobQueue(self.archive).renew(self.lease, self.progress)
            except Unavailable:
                continue
            except LeaseLost as error:
                self._lost = error
                return
