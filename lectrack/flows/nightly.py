"""The nightly run."""

from pathlib import Path

from prefect import flow

from lectrack.errors import LectrackError
from lectrack.flows.queue import work_off
from lectrack.flows.workplace import workplace
from lectrack.storage.metadata import Describer
from lectrack.storage.nights import open_night
from lectrack.storage.tables import Night
from lectrack.tasks.nightly import discover, report_nights
from lectrack.tasks.orchestration import NIGHTLY_FLOW


@flow(name=NIGHTLY_FLOW, persist_result=False)
def nightly(
    sources: list[str],
    path_pattern: str | None = None,
    manifest: Path | None = None,
    rooms: Path | None = None,
    day_first: bool | None = None,
) -> int | None:
    """Queue what is new, work the queue off with the pool's help, and sum up. Gives the night's id.

    It compares the files with the catalog, not with the calendar, so it also does the work of any
    night that was missed.
    """
    given = {"path_pattern": path_pattern, "manifest": manifest, "rooms": rooms}
    update = {k: v for k, v in {**given, "day_first": day_first}.items() if v is not None}
    with workplace() as place:
        archive = place.archive
        night = Night(started_at=archive.catalog.clock())
        try:
            try:
                archive.check()
                describer = Describer(archive.settings.model_copy(update=update))
                discover(archive, sources, describer, night)
            finally:
                open_night(archive.catalog, night)
            work_off(place)
        except (LectrackError, OSError) as error:
            report_nights(archive, str(error))
            raise
        return night.id
