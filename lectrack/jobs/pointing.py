"""Finds the person whom a reviewer clicked, while they wait."""

import threading
from functools import lru_cache

from lectrack.geometry import Box
from lectrack.guidance import Sighting
from lectrack.ingest.files import local_footage
from lectrack.jobs.isolation import IsolatedTracker
from lectrack.storage.archive import Archive
from lectrack.storage.tables import Video

_one_at_a_time = threading.Lock()


@lru_cache(maxsize=16)
def person_at(archive: Archive, video_id: str, time: float, x: float, y: float) -> Box:
    """It raises `BadSighting` for a click on nobody. The detector runs in a process of its own."""
    with archive.catalog.read() as session:
        video = session.get_one(Video, video_id)
    footage, tracker = (
        local_footage(archive, video),
        IsolatedTracker(archive.settings.stall_seconds),
    )
    with _one_at_a_time:
        try:
            return tracker.person_at(footage, archive.settings, Sighting(time, Box(x, y, 0, 0)))
        finally:
            tracker.stop()
