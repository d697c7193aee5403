"""What `process`, `retry` and `nightly` tell the user as they go."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

import typer

from lectrack.cli.console import print_summary, progress_bar
from lectrack.cli.job_table import printable
from lectrack.errors import InputError, LectrackError
from lectrack.flows.commands import Submission
from lectrack.ingest.files import members_of
from lectrack.jobs.context import WorkerContext
from lectrack.jobs.nights import failure_line, headline, troubles, warnings
from lectrack.jobs.scoring import rescore
from lectrack.storage.archive import Archive
from lectrack.storage.results import read_result, stored_metrics
from lectrack.storage.tables import Job, JobState, Night, Video


class Reporter:
    """Results go to standard output. A failure is a line on standard error, and exit status 1."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._told: set[str] = set()
        self._failed = False

    def submitted(self, submission: Submission) -> None:
        """Tell of the files that need no work."""
        for problem in submission.problems:
            self._fail(problem)
        for uri in submission.undescribed:
            _complain(f"{uri}: not in the manifest or the path pattern")
        waiting = set(submission.waiting)
        for uri, video_id in submission.video_ids.items():
            video, job = self._rows(video_id)
            if video is None or job is None:
                continue
            if uri not in (member["uri"] for member in members_of(video)):
                print(printable(f"{uri}: the same recording as {video.uri}"))
            if video_id not in waiting and video_id not in self._told:
                print(printable(f"{video.name}: {job.state} already; --again runs it once more"))
                self._rescore(video, job)
                self._tell(video_id)

    def context(self, only: Collection[str] | None = None) -> WorkerContext:
        """One that shows progress. Videos that were asked for by name get a summary each."""

        @contextmanager
        def watch(video: Video) -> Iterator[Callable[[float], None]]:
            with progress_bar(printable(video.name)) as progress:
                yield progress
            with suppress(LectrackError):
                if only is not None:
                    self._tell(video.id)
                elif job := self._rows(video.id)[1]:
                    print(printable(f"{video.name}: {job.state}"), flush=True)

        return WorkerContext(self._archive, only, watch, _complain)

    def finish(self, video_ids: Iterable[str]) -> None:
        """Tell of the jobs that another worker ended."""
        for video_id in video_ids:
            if video_id not in self._told:
                self._tell(video_id)
        if self._failed:
            raise typer.Exit(1)

    def night(self, night: Night) -> None:
        print(headline(night), *map(printable, warnings(night)), sep="\n")
        for line in troubles(night):
            self._fail(line)
        self.finish([])

    def _tell(self, video_id: str) -> None:
        video, job = self._rows(video_id)
        if video is None or job is None:
            return
        line = failure_line(video, job.cause)
        if job.state == JobState.DONE:
            run, track = read_result(self._archive, video_id)
            print(printable(f"{video.name} ({video.id})"))
            print_summary(track, stored_metrics(self._archive, run.id))
            print(f"Stored: {self._archive.store.name.rstrip('/')}/{run.track_key}\n", flush=True)
        elif job.state != JobState.FAILED:
            if job.cause:
                _complain(f"{line}; trying again")
            return
        self._told.add(video_id)
        if job.cause:
            self._fail(line)

    def _rescore(self, video: Video, job: Job) -> None:
        try:
            if job.state == JobState.DONE:
                rescore(self._archive, video.id)
        except InputError as error:
            if not job.cause:
                self._fail(str(error))

    def _rows(self, video_id: str) -> tuple[Video | None, Job | None]:
        with self._archive.catalog.read() as session:
            return session.get(Video, video_id), session.get(Job, video_id)

    def _fail(self, line: str) -> None:
        self._failed = True
        _complain(line)


def _complain(line: str) -> None:
    print(f"lectrack: {printable(line)}", file=sys.stderr)
