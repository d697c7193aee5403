"""The queue. A worker holds a job by a lease, which it must renew and can lose."""

import os
import socket
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import psutil
from sqlalchemy import ColumnElement, String, bindparam
from sqlmodel import Session, col, func, select
from sqlmodel.sql.expression import SelectOfScalar

from lectrack.errors import InputError
from lectrack.settings.operations import OperationSettings
from lectrack.storage.archive import Archive, run_key
from lectrack.storage.catalog import Catalog
from lectrack.storage.errors import LeaseLost
from lectrack.storage.tables import UNFINISHED, Job, JobState, Video

BACKOFF_FACTOR = 4
NEXT_NIGHT = "the next night tries again"
MAX_TAKEOVERS = 30
"""A worker's death is seldom its job's fault, since tracking runs in a process of its own."""


@dataclass(frozen=True)
class Lease:
    """One attempt at a job. The token also names the attempt's objects, and its run."""

    video_id: str
    token: str

    def key(self, name: str) -> str:
        return run_key(self.video_id, self.token, name)


@dataclass(frozen=True)
class JobQueue:
    """Where a method takes `only`, it looks at those videos' jobs and no others."""

    archive: Archive

    @property
    def catalog(self) -> Catalog:
        return self.archive.catalog

    @property
    def settings(self) -> OperationSettings:
        return self.archive.settings

    def retry(self, video_id: str) -> None:
        """Queue a video again, whatever its state. Its result stays until the next is whole."""
        with self.catalog.write() as session:
            if session.get(Video, video_id) is None:
                raise InputError(f"there is no video {video_id}")
            self.enqueue(session, video_id)

    def enqueue(self, session: Session, video_id: str, *, resume: bool = False) -> Job:
        """`retry`, in the caller's transaction. An attempt that is running loses its lease.

        With `resume`, a job that failed only in its exports is not tracked again.
        """
        job = session.get(Job, video_id) or Job(video_id=video_id)
        job.export_only = resume and job.export_only and job.state == JobState.FAILED
        job.state, job.due_at, job.finished_at = JobState.QUEUED, self.catalog.now(session), None
        job.attempts, job.failures, job.progress, job.transient_failure = 0, 0, 0.0, False
        job.cause = job.lease = job.checkpoint_key = None
        session.add(job)
        return job

    def offer(self, video_ids: Iterable[str]) -> int:
        """Queue, and count, the videos with no job, or that failed through no fault of theirs."""
        owed = select(Video.id).outerjoin(Job).where(among(Video.id, video_ids))
        owed = owed.where(col(Job.video_id).is_(None) | col(Job.transient_failure).is_(True))
        with self.catalog.write() as session:
            return len(
                [
                    self.enqueue(session, video_id, resume=True)
                    for video_id in session.exec(owed).all()
                ]
            )

    def claim(self, worker: str, only: Collection[str] | None = None) -> Job | None:
        """Take the job that has been due longest: one that is queued, or whose lease ran out."""
        with self.catalog.write() as session:
            now = self.catalog.now(session)
            due = _unfinished(only).where(Job.due_at <= now).order_by(col(Job.due_at)).limit(1)
            while job := session.exec(due).first():
                if job.state == JobState.RUNNING:
                    job.cause = f"the worker {job.worker} died or fell silent"
                    if job.attempts >= MAX_TAKEOVERS:
                        end(job, JobState.FAILED, now, f"{job.cause}; {NEXT_NIGHT}")
                        job.transient_failure = True
                        continue
                job.state, job.lease, job.worker = JobState.RUNNING, uuid4().hex, worker
                job.attempts, job.untidy = job.attempts + 1, True
                job.due_at = now + timedelta(seconds=self.settings.lease_seconds)
                return job
        return None

    @contextmanager
    def holding(self, lease: Lease) -> Iterator[tuple[Session, Job]]:
        """A transaction that begins only if the lease is still the job's."""
        with self.catalog.write() as session:
            job = session.get(Job, lease.video_id)
            if job is None or job.lease != lease.token:
                raise LeaseLost("the job was queued again, deleted or taken by another worker")
            yield session, job

    def renew(self, lease: Lease, progress: float, checkpoint_key: str | None = None) -> None:
        with self.holding(lease) as (session, job):
            job.due_at = self.catalog.now(session) + timedelta(seconds=self.settings.lease_seconds)
            job.progress = max(job.progress, progress)
            if checkpoint_key is not None:
                job.checkpoint_key, job.failures = checkpoint_key, 0

    def fail(
        self, lease: Lease, cause: str, *, tries: int = 1, transient: bool = False, **dropped: None
    ) -> None:
        """End the attempt. The job is queued after a back-off, until `tries` in a row have failed.

        `dropped` names what was asked of the job and is at fault, so that the next try lacks it.
        """
        with self.holding(lease) as (session, job):
            now = self.catalog.now(session)
            job.failures += 1
            if job.failures < min(tries, self.settings.max_attempts):
                wait = self.settings.backoff_seconds * BACKOFF_FACTOR ** (job.failures - 1)
                job.state, job.lease, job.cause = JobState.QUEUED, None, cause
                job.due_at = now + timedelta(seconds=wait)
            else:
                end(job, JobState.FAILED, now, cause)
                job.sqlmodel_update({"transient_failure": transient, **dropped})

    def release(self, lease: Lease, cause: str) -> None:
        """Hand the job back with its checkpoint, through no fault of its own."""
        with self.holding(lease) as (session, job):
            job.state, job.lease, job.due_at = JobState.QUEUED, None, self.catalog.now(session)
            job.cause = cause

    def claim_here(self, only: Collection[str] | None = None) -> Job | None:
        """`claim`, for this process. Dead workers of this machine lose their leases at once."""
        host = socket.gethostname()
        for job in self.running():
            its_host, _, pid = str(job.worker).rpartition(":")
            if its_host == host and not psutil.pid_exists(int(pid)):
                with suppress(LeaseLost):
                    self.expire(Lease(job.video_id, str(job.lease)))
        return self.claim(f"{host}:{os.getpid()}", only)

    def expire(self, lease: Lease) -> None:
        """Cut short the lease of a worker that is known to be dead."""
        with self.holding(lease) as (session, job):
            job.due_at = self.catalog.now(session)

    def running(self) -> list[Job]:
        with self.catalog.read() as session:
            return list(session.exec(select(Job).where(Job.state == JobState.RUNNING)))

    def unfinished(self, only: Collection[str] | None = None) -> int:
        """How many jobs are queued or running."""
        with self.catalog.read() as session:
            return _count(session, _unfinished(only))

    def due(self) -> int:
        """How many jobs a worker could take now."""
        with self.catalog.read() as session:
            return _count(session, _unfinished().where(Job.due_at <= self.catalog.now(session)))


def end(job: Job, state: JobState, now: datetime, cause: str | None = None) -> None:
    job.state, job.finished_at, job.cause, job.transient_failure = state, now, cause, False
    job.lease = job.checkpoint_key = None


def among(column: Any, video_ids: Iterable[str]) -> ColumnElement[bool]:
    """An IN test for any number of ids, of which databases take only so many as parameters."""
    return col(column).in_(bindparam(None, list(video_ids), String, literal_execute=True))


def _unfinished(only: Collection[str] | None = None) -> SelectOfScalar[Job]:
    jobs = select(Job).where(col(Job.state).in_(UNFINISHED))
    return jobs if only is None else jobs.where(among(Job.video_id, only))


def _count(session: Session, jobs: SelectOfScalar[Job]) -> int:
    return session.exec(select(func.count()).select_from(jobs.subquery())).one()
