"""One attempt at a job: its lease, its heartbeat and its tracking session."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lectrack.errors import VideoError
from lectrack.storage import intake, results
from lectrack.storage.archive import Archive, object_key
from lectrack.storage.errors import LeaseLost, MissingObject, Unavailable
from lectrack.storage.jobs import Lease
from lectrack.storage.rooms import guidance_for
from lectrack.storage.tables import Job, Video
from lectrack.tasks.isolation import IsolatedTracker, Position
from lectrack.tracking.steps import Step, StepReport

CHECKPOINT_SECONDS = 55
"""A checkpoint is due once steps have covered this much video. A step covers about a minute."""
HEARTBEAT_SECONDS = 5


class Attempt:
    def __init__(self, archive: Archive, tracker: IsolatedTracker, job: Job) -> None:
        self._archive, self._tracker = archive, tracker
        self._started = time.monotonic()
        self._resume_from = job.checkpoint_key
        self._position = Position(Step.SEARCH, job.progress)
        self._unsaved_seconds = 0.0
        self._lost: LeaseLost | None = None
        self.lease = Lease(job.video_id, str(job.lease))
        self.progress = job.progress
        asked = {"detector": job.detector, "presenters": job.presenters}
        self.settings = archive.settings.model_copy(update={k: v for k, v in asked.items() if v})
        with archive.catalog.read() as session:
            if (video := session.get(Video, job.video_id)) is None:
                raise LeaseLost("the video was deleted")
            self.video, self.guidance = video, guidance_for(session, video)

    @property
    def next_step(self) -> Step | None:
        return self._position.next_step

    @property
    def checkpoint_is_due(self) -> bool:
        return self.next_step is not None and self._unsaved_seconds >= CHECKPOINT_SECONDS

    @contextmanager
    def held(self, on_progress: Callable[[float], None]) -> Iterator[None]:
        """Keep the lease alive, and afterwards leave nothing of the video on this machine."""

        def note(share: float) -> None:
            self.progress = share
            on_progress(share)

        self._tracker.on_progress = note
        over = threading.Event()
        threading.Thread(target=self._beat, args=[over], daemon=True).start()
        try:
            yield
        finally:
            over.set()
            self._tracker.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def open(self) -> None:
        intake.verify(self._archive, self.video)
        path = self._archive.recording(self.video, self._folder)
        checkpoint = None
        if self._resume_from:
            with suppress(MissingObject):
                checkpoint = self._archive.store.get(self._resume_from)
        try:
            self._position = self._tracker.open(path, self.settings, self.guidance, checkpoint)
        except VideoError as error:  # Name the recording, not this machine's copy of it.
            raise VideoError(str(error).replace(str(path), str(self.video.uri))) from None
        self.progress = self._position.progress

    def run_step(self) -> StepReport:
        if self._lost:
            raise self._lost
        report, self._position = self._tracker.run_step()
        self._unsaved_seconds += abs(report.end - report.start)
        self._tracker.on_progress(self._position.progress)
        return report

    def save_checkpoint(self) -> None:
        key = object_key(self.lease, "checkpoint")
        self._archive.store.put(key, self._tracker.checkpoint())
        self._archive.jobs.renew(self.lease, self.progress, key)
        self._unsaved_seconds = 0.0

    def publish(self) -> None:
        intake.verify(self._archive, self.video, may_be_gone=True)  # An open file can be moved.
        trajectory, versions = self._tracker.result()
        seconds = time.monotonic() - self._started
        result = results.Result(trajectory, self.settings, self.guidance, versions, seconds)
        results.publish(self._archive, self.lease, result)

    @property
    def _folder(self) -> Path:
        return self._archive.attempt_folder(self.lease)

    def _beat(self, over: threading.Event) -> None:
        while not over.wait(min(HEARTBEAT_SECONDS, self.settings.lease_seconds / 4)):
            try:
                self._archive.jobs.renew(self.lease, self.progress)
            except Unavailable:
                continue
            except LeaseLost as error:
                self._lost = error
                return
