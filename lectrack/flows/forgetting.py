"""Having Prefect forget the lectures that were deleted."""

from sqlmodel import delete, select

from lectrack.flows.connection import connected
from lectrack.flows.history import discard_history
from lectrack.flows.launch import has_temporary_server, own_server
from lectrack.jobs.queue import among
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Leftover


def forget_deleted(archive: Archive) -> None:
    """If the server is down, they are remembered, and the next worker or night does it."""
    with archive.catalog.read() as session:
        video_ids = session.exec(select(Leftover.video_id)).all()
    if not video_ids:
        return
    if own_server() and not has_temporary_server():
        with connected(archive.settings):
            from lectrack.tasks.orchestration import forget

            forget(video_ids)
    else:
        discard_history(archive.home / "prefect")
    with archive.catalog.write() as session:
        session.exec(delete(Leftover).where(among(Leftover.video_id, video_ids)))
    archive.catalog.drop_history()
