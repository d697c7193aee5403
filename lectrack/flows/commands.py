"""The flows as functions to call. Each starts Prefect only when its input is known to be good."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lectrack.errors import InputError, LectrackError
from lectrack.flows.launch import (
    START_SERVER,
    absolute,
    check_temporary_server,
    own_server,
    prefect_server,
)
from lectrack.formats.box_list import ABSENCE_FILES
from lectrack.formats.tables import check_file
from lectrack.ingest.intake import Intake
from lectrack.jobs.context import WorkerContext
from lectrack.jobs.discovery import begin_night
from lectrack.jobs.nights import close_night, load_night, report_stopped
from lectrack.jobs.queue import JobQueue
from lectrack.jobs.requests import Request, submit
from lectrack.jobs.scoring import check_truth
from lectrack.settings import Settings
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


def delete_videos(archive: Archive, video_ids: Collection[str]) -> None:
    """Remove all that was derived from some videos, Prefect's record of their runs included."""
    if own_server() or (archive.home / "prefect" / "prefect.db").exists():
        with connected(archive.settings):
            from lectrack.tasks.orchestration import forget

            for video_id in video_ids:
                for each in (video_id, *archive.superseded(video_id)):
                    forget(each)
    for video_id in video_ids:
        archive.delete(video_id)


@contextmanager
def connected(
    settings: Settings, *, lasting: bool = False, console: bool = False
) -> Iterator[None]:
    """A Prefect server that answers. Unless it must be `lasting`, a temporary one will do."""
    if lasting and not own_server():
        raise InputError(
            f"this needs a Prefect server: run `{START_SERVER}`, and set "
            "PREFECT_API_URL=http://127.0.0.1:4200/api and PREFECT_API_AUTH_STRING=USER:PASSWORD"
        )
    with prefect_server(settings, console=console):
        from lectrack.tasks.orchestration import check_server, prefect_client

        try:
            check_server()
        except Unavailable:
            check_temporary_server()
            raise
        with prefect_client():
            yield


def _give_truth(archive: Archive, video_id: str, truth: Path) -> None:
    """Truth that does not fit the track that is there already must not replace truth that does."""
    with archive.catalog.read() as session:
        job = session.get(Job, video_id)
    if job and job.state == JobState.DONE:
        with suppress(LostTrack):
            check_truth(archive, video_id, truth)
    beside = filter(Path.is_file, map(truth.with_name, ABSENCE_FILES))
    archive.save_truth(video_id, truth.name, truth.read_bytes(), beside)
