"""One attempt at a job: its lease, its heartbeat and its tracking session."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from lectrack.errors import VideoError
from lectrack.ingest.files import local_footage, local_path, members_of, verify
from lectrack.jobs import regrouping
from lectrack.jobs.deleting import erase_excluded
from lectrack.jobs.exporting import deliver
from lectrack.jobs.isolation import IsolatedTracker, Position
from lectrack.jobs.publishing import Result, publish
from lectrack.jobs.queue import JobQueue, Lease, end
from lectrack.jobs.requests import settings_for
from lectrack.settings.operations import decisive
from lectrack.settings.tracking import TrackingSettings
from lectrack.storage.archive import Archive
from lectrack.storage.consent import Rules
from lectrack.storage.corrections import guidance_for
from lectrack.storage.errors import LeaseLost, MissingObject, Unavailable
from lectrack.storage.tables import Job, JobState, Video
from lectrack.tracking.steps import Step, StepReport
from lectrack.trajectory import ClassTime, Origin
from lectrack.video.footage import Footage

CHECKPOINT_SECONDS = 55
CHECKPOINT_SHARE = 0.1
"""A checkpoint is due once this much video is unsaved, and this share of all that was scanned.

Each holds the whole scan, so only a spacing that grows keeps their sum in step with the length.
"""
HEARTBEAT_SECONDS = 5


class Attempt:
    """It has slots, so that Prefect cannot record what is in it: it knows the passwords."""

    __slots__ = (
        "_footage", "_lost", "_position", "_result", "_saved_until", "_scanned_until", "_started",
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
        self._footage: Footage = ()
        self._result: Result | None = None
        with archive.catalog.read() as session:
            if (video := session.get(Video, job.video_id)) is None:
                raise LeaseLost("the video was deleted")
            self.video, self.guidance = video, guidance_for(session, video)
        self.settings = settings_for(archive.settings, job, video)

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
            if self._lost:  # A job that was deleted stops now, and not at the end of its step.
                raise self._lost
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

    def may_go_on(self) -> bool:
        """An exclusion or the opt-in mode may have come since the job was queued."""
        with self.archive.catalog.read() as session:
            rules = Rules.load(session, self.settings.opt_in)
        if rules.exclusions(details := self.video.model_dump()):
            erase_excluded(self.archive)
        elif not rules.allow(details):
            cause = "not opted in; see `lectrack opt-in`, or delete the lecture"
            JobQueue(self.archive).fail(self.lease, cause, transient=True)
        return rules.allow(details)

    def fetch(self) -> None:
        self._footage = local_footage(self.archive, self.video, self._folder)

    def join_parts(self) -> bool:
        """Take over what its parts have. Says whether their tracks make the whole result."""
        with self._naming_recordings():
            info = self.tracker.lay_out(self._footage, self.settings)
        earlier = regrouping.predecessors(self.archive, self.video, info)
        with JobQueue(self.archive).holding(self.lease) as (session, _):
            regrouping.carry_review(session, self.video, earlier)
            self.guidance = guidance_for(session, self.video)
        asked = self.job.sighting or self.job.detector or self.job.presenters
        if not asked and (track := regrouping.joined_track(earlier, info)):
            run, seconds = earlier[0].run, sum(old.run.wall_seconds for old in earlier)
            used = {
                name: run.settings[name]
                for name in decisive(self.settings).keys() & run.settings.keys()
            }
            settings = TrackingSettings.model_validate(used)
            self._result = Result(track, settings, self.guidance, run.versions, seconds)
        return self._result is not None

    def open(self) -> None:
        checkpoint = None
        if self.job.checkpoint_key:
            with suppress(MissingObject):
                checkpoint = self.archive.store.get(self.job.checkpoint_key)
        with self._naming_recordings():
            self._position = self.tracker.open(
                self._footage, self.settings, self.guidance, checkpoint
            )
        self.progress = self._position.progress

    def run(self, step: Step) -> StepReport:
        if step is not self.next_step:
            raise RuntimeError(f"the flow asks for {step}, where {self.next_step} is due")
        if self._lost:
            raise self._lost
        report, self._position = self.tracker.run_step()
        self._saved_until, self._scanned_until = self._saved_until or report.start, report.end
        self.tracker.on_progress(self._position.progress)
        return report

    def save_checkpoint(self) -> None:
        key = self.lease.key("checkpoint")
        self.archive.store.put(key, self.tracker.checkpoint())
        JobQueue(self.archive).renew(self.lease, self.progress, key)
        self._saved_until = self._scanned_until

    def find_class_time(self) -> ClassTime | None:
        if self._result is None:
            track, versions = self.tracker.result()
            seconds = time.monotonic() - self._started
            self._result = Result(track, self.settings, self.guidance, versions, seconds)
        with self._naming_recordings():
            track = self.tracker.survey(self._footage, self._result.trajectory)
        self._result = replace(self._result, trajectory=track)
        return track.class_time

    def register_camera(self) -> float:
        """Gives the share of the time in view that is on the panorama."""
        assert self._result is not None
        with self._naming_recordings():
            track = self.tracker.register(self._footage, self._result.trajectory)
        self._result = replace(self._result, trajectory=track)
        registered = track.panorama.registered[track.visible] if track.panorama else ()
        return float(np.mean(registered)) if len(registered) else 0.0

    def publish(self) -> None:
        assert self._result is not None
        track = self._result.trajectory
        origin = track.origin or Origin()
        parts = [it["uri"] for it in members_of(self.video) if it["view"] == origin.view]
        broken = [uri for uri, start in zip(parts, origin.starts, strict=False) if start is None]
        verify(self.archive, self.video, reread=bool(track.partial or track.gaps() or broken))
        note = f"left out {', '.join(broken)}, which cannot be read; replace it" if broken else None
        publish(self.archive, self.lease, self._result, note)

    def export(self, format: str) -> str:
        return deliver(self.archive, self.video, format, self._folder)

    def finish_exports(self) -> None:
        with JobQueue(self.archive).holding(self.lease) as (session, job):
            note, job.export_only = None if self.job.export_only else job.cause, False
            job.progress = 1.0
            end(job, JobState.DONE, self.archive.catalog.now(session), note)

    @contextmanager
    def _naming_recordings(self) -> Iterator[None]:
        """An error names the recording, not this machine's copy of it."""
        try:
            yield
        except VideoError as error:
            message = str(error)
            for uri in (member["uri"] for member in members_of(self.video)):
                message = message.replace(str(local_path(uri, self._folder)), uri)
            raise VideoError(message) from None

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
