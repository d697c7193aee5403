"""The flows as functions to call. Each starts Prefect only when its input is known to be good."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from lectrack.errors import InputError, LectrackError
from lectrack.flows.connection import connected
from lectrack.flows.forgetting import forget_deleted
from lectrack.flows.launch import (
    absolute,
    own_server,
)
from lectrack.formats.box_list import ABSENCE_FILES
from lectrack.formats.tables import check_file
from lectrack.ingest.intake import Intake
from lectrack.jobs.context import WorkerContext
from lectrack.jobs.deleting import erase_excluded
from lectrack.jobs.discovery import begin_night
from lectrack.jobs.nights import close_night, load_night, report_stopped
from lectrack.jobs.queue import JobQueue
from lectrack.jobs.requests import Request, submit
from lectrack.jobs.scoring import check_truth
from lectrack.storage.archive import Archive
from lectrack.storage.errors import LostTrack, Unavailable
from lectrack.storage.tables import Job, JobState, Night


@dataclass(frozen=True)
class Submission:
    video_ids: dict[str, str]
    """The id of each lecture that could be read, by its first file."""
    waiting: list[str]
    """The videos that have work to be done. The catalog has the answer for the others."""
    problems: list[str]
    undescribed: list[str]
    """The files that neither the path pattern nor the manifest fits."""


def queue_sources(
    archive: Archive,
    sources: Sequence[str],
    request: Request,
    truth: Path | None = None,
    progress: Callable[[float], None] = lambda _: None,
) -> Submission:
    """Catalog files, folders and s3:// prefixes, and queue the videos that need it."""
    problems = list[str]()
    intake = Intake(archive, archive.settings, problems.append)
    found = intake.find(sources)
    if len(found) > 1 and (request.sighting or truth):
        raise InputError(f"--box and --truth are for one video, and these are {len(found)}")
    if truth:
        check_file(truth)
    archive.check()
    for _ in intake.take(found, revive=True):
        progress(len(intake.video_ids) / len(found))
    erased = erase_excluded(archive)
    forget_deleted(archive)
    barred = [
        *intake.excluded,
        *(it for it, video_id in intake.video_ids.items() if video_id in erased),
    ]
    for lecture in barred:
        intake.video_ids.pop(lecture, None)
        problems.append(f"{lecture.uri}: excluded or not opted in; see `lectrack exclude --list`")
    problems += [f"{lecture.uri}: still being written" for lecture in intake.still_changing]
    waiting = []
    for video_id in dict.fromkeys(intake.video_ids.values()):
        if truth:
            _give_truth(archive, video_id, truth)
        if submit(archive, video_id, request):
            waiting.append(video_id)
    video_ids = {it.uri: intake.video_ids[it] for it in found if it in intake.video_ids}
    return Submission(video_ids, waiting, problems, intake.undescribed)


def work_on(context: WorkerContext, *, unless_pool: bool = False) -> None:
    """Run the queued jobs here, until they have all ended; or leave them to a pool with workers."""
    archive = context.archive
    with connected(archive.settings):
        from lectrack.flows.queue import work
        from lectrack.tasks.orchestration import call_workers

        if not (
            unless_pool and call_workers(archive.settings.work_pool, JobQueue(archive).unfinished())
        ):
            work(context)


def run_night(context: WorkerContext, sources: Sequence[str]) -> Night:
    """The nightly flow. A night with no job to do starts no temporary server."""
    archive, sources = context.archive, [absolute(source) for source in sources]
    with ExitStack() as stack:
        try:
            begun = None if own_server() else begin_night(archive, sources, archive.settings)
            if begun:
                forget_deleted(archive)
            if begun and not JobQueue(archive).unfinished():
                with suppress(Unavailable):  # The night has noted that already.
                    archive.sweep()
                close_night(archive)
                return load_night(archive.catalog, begun.id)
            stack.enter_context(connected(archive.settings))
        except (LectrackError, OSError) as error:
            report_stopped(archive.settings, archive, error)
            raise
        from lectrack.flows.nightly import nightly

        night_id = nightly(sources, night=begun.id if begun else None, context=context)
        return load_night(archive.catalog, night_id)


def _give_truth(archive: Archive, video_id: str, truth: Path) -> None:
    """Truth that does not fit the track that is there already must not replace truth that does."""
    with archive.catalog.read() as session:
        job = session.get(Job, video_id)
    if job and job.state == JobState.DONE:
        with suppress(LostTrack):
            check_truth(archive, video_id, truth)
    beside = filter(Path.is_file, map(truth.with_name, ABSENCE_FILES))
    archive.save_truth(video_id, truth.name, truth.read_bytes(), beside)
