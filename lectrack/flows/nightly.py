"""The nightly run."""

from pathlib import Path

from prefect import flow

from lectrack.errors import LectrackError
from lectrack.flows.queue import work_off
from lectrack.jobs.context import WorkerContext, worker_context
from lectrack.jobs.nights import report_stopped
from lectrack.tasks.nightly import discover
from lectrack.tasks.orchestration import NIGHTLY_FLOW


@flow(name=NIGHTLY_FLOW, persist_result=False)
def nightly(
    sources: list[str],
    path_pattern: str | list[str] | None = None,
    manifest: Path | None = None,
    rooms: Path | None = None,
    day_first: bool | None = None,
    include: str | list[str] | None = None,
    exclude: str | list[str] | None = None,
    night: int | None = None,
    context: WorkerContext | None = None,
) -> int | None:
    """Queue what is new, work the queue off with the pool's help, and sum up.

    `night` is the id of one whose search has been made already. The night's id is returned.
    """
    given = {"path_pattern": path_pattern, "manifest": manifest, "rooms": rooms}
    given |= {"include": include, "exclude": exclude}
    update = {k: v for k, v in {**given, "day_first": day_first}.items() if v is not None}
    with worker_context(context) as context:
        archive = context.archive
        try:
            night = night or discover(archive, sources, archive.settings.model_copy(update=update))
            work_off(context)  # Each video is a `process_video` flow; the last worker out sums up.
        except (LectrackError, OSError) as error:
            report_stopped(archive.settings, archive, error)
            raise
        return night
